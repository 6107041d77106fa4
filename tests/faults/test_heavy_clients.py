"""One client that is slow, or asks for much, beside another that must be answered within a second."""

import json
import resource
import shutil
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from aioq_site.http.json_bodies import MAX_VALUES
from aioq_site.server.lanes import MAX_OPEN_REQUESTS_PER_CLIENT
from tests.faults.cluster import MANAGE, nginx
from tests.support.clients import IDENTITY, ROOT, Site, same_answers
from tests.support.services import free_port, wait_until

pytestmark = pytest.mark.faults

RECORDS = 6000
EXPORT = "/api/certifications/registry.jsonl"
UPLOAD = "POST /api/eval/submit HTTP/1.1\r\nHost: {host}\r\n"
HEAVY = {
    "small uploads": UPLOAD + "Content-Length: 1000\r\n\r\n[",
    "large uploads": UPLOAD + "Content-Length: 4000000\r\n\r\n" + " " * 140_000,
    "chunked uploads": UPLOAD + "Transfer-Encoding: chunked\r\n\r\n1\r\n[\r\n",
    "exports": f"GET {EXPORT} HTTP/1.1\r\nHost: {{host}}\r\n\r\n",
}
UNLIMITED = {"AIOQ_RATE_LIMIT": "100000/10m", "AIOQ_READ_RATE_LIMIT": "100000/10m"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("heavy"), AIOQ_TRUSTED_PROXIES="1", PYTHONPATH=str(ROOT), **UNLIMITED)
    for command in (["migrate"], ["shell", "-c", f"from tests.support.fill import fill; fill({RECORDS})"]):
        assert (done := site.manage(*command)).returncode == 0, done.stderr
    with site:
        yield site


@pytest.fixture(params=["bare", "nginx"])
def url(request, site, tmp_path):
    if request.param == "bare":
        yield site.url
        return
    proxy = nginx(tmp_path / "nginx", f"http://127.0.0.1:{free_port()}", [site.url] * 2)
    proxy.launch()
    try:
        proxy.wait()
        yield proxy.url
    finally:
        proxy.stop()


@contextmanager
def connections(url, request, count, source="127.0.0.2"):
    """Sends a request on each, and reads nothing."""
    address = urlsplit(url)
    with ExitStack() as stack:
        opened = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in opened:
            each.settimeout(90)
            each.bind((source, 0))
            each.connect((address.hostname, address.port))
            each.sendall(request.replace("{host}", address.netloc).encode())
        yield opened


def slowest_answer(url, *, writing=True):
    times = []
    with httpx.Client(base_url=url, timeout=5) as http:
        for _ in range(8):
            replies = [http.get(path) for path in ("/healthz", "/api/certifications/registry")]
            if writing:
                paper = (started := http.post("/api/eval/attempt", json=IDENTITY)).json()
                body = {"attemptId": paper["attemptId"], "answers": same_answers(paper)}
                replies += [started, http.post("/api/eval/submit", json=body)]
            times += [reply.raise_for_status().elapsed.total_seconds() for reply in replies]
            time.sleep(0.2)
    return max(times)


def worker_of(site):
    children = [path.read_text() for path in Path(f"/proc/{site.process.pid}/task").glob("*/children")]
    return next(
        int(pid) for pid in " ".join(children).split() if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()
    )


def megabytes(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) // 1024


@pytest.mark.parametrize("kind", HEAVY)
def test_fifty_stalled_requests_keep_nobody_waiting(site, url, kind, measured):
    with connections(url, HEAVY[kind], 50):
        slowest = slowest_answer(url)
    measured(f"others answered within {slowest:.2f} s; peak {megabytes(worker_of(site), 'VmHWM')} MB")
    assert slowest < 1
    assert httpx.get(url + EXPORT, timeout=60).text.count("\n") > RECORDS


def test_a_stalled_client_is_let_go_and_its_export_does_not_pass_for_whole(site):
    with connections(site.url, HEAVY["exports"], 1) as [reader]:
        with connections(site.url, HEAVY["small uploads"], 1) as [silent]:
            assert silent.recv(1000).startswith(b"HTTP/1.1 408")
        with connections(site.url, HEAVY["small uploads"], 1) as [trickling]:
            for _ in range(5):
                time.sleep(5)
                trickling.sendall(b" ")
            trickling.settimeout(10)
            assert trickling.recv(1000).startswith(b"HTTP/1.1 408")
        time.sleep(8)
        received = reader.makefile("rb").read()
    assert received.startswith(b"HTTP/1.1 200")
    assert not received.endswith(b"\r\n0\r\n\r\n")


def test_a_client_has_only_so_many_open_requests(site):
    def status():
        with connections(site.url, "GET /healthz HTTP/1.1\r\nHost: {host}\r\n\r\n", 1, "127.0.0.3") as [one]:
            return int(one.recv(1000).split()[1])

    with connections(site.url, HEAVY["small uploads"], MAX_OPEN_REQUESTS_PER_CLIENT + 20, "127.0.0.3"):
        wait_until(lambda: status() == 429, "the refusal")
        assert slowest_answer(site.url) < 1
    wait_until(lambda: status() == 200, "the client's requests to end")


def test_writes_that_wait_for_the_database_keep_no_reader_waiting(site, measured):
    with closing(sqlite3.connect(site.data / "aioq.sqlite3")) as importing, ThreadPoolExecutor(30) as threads:
        importing.execute("BEGIN IMMEDIATE")
        writes = [threads.submit(site.http.post, "/api/eval/attempt", json=IDENTITY) for _ in range(30)]
        slowest = slowest_answer(site.url, writing=False)
        assert not any(write.done() for write in writes)
        importing.rollback()
    measured(f"reads answered within {slowest:.2f} s")
    assert slowest < 1
    assert {write.result().status_code for write in writes} == {201}


def test_bodies_of_many_values_fit_under_a_memory_cap(tmp_path, measured):
    def practice(response):
        return IDENTITY | {"packId": "eu-ai-act", "answers": [{"itemId": "x", "response": response}]}

    def mcp(arguments):
        return {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "submit_eval", "arguments": arguments},
        }

    responses = [([{}] * 1_390_000, 413), ([{"a": {}}] * (MAX_VALUES // 2 - 50), 200), ([[[[]]]] * 18_000, 200)]
    with Site(tmp_path, **UNLIMITED) as site, ThreadPoolExecutor(8) as threads:

        def post(path, body):
            headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
            return site.http.post(path, content=body, headers=headers).status_code

        # The cap counts what is reserved, such as the threads' stacks, and not only what is used.
        resource.prlimit(worker := worker_of(site), resource.RLIMIT_DATA, (600 << 20, 600 << 20))
        for response, status in responses:
            for path, document in (("/api/eval/submit", practice(response)), ("/mcp", mcp(practice(response)))):
                body = json.dumps(document, separators=(",", ":"))
                assert set(threads.map(post, [path] * 8, [body] * 8)) == {status}
        measured(f"peak {megabytes(worker, 'VmHWM')} MB")
        assert megabytes(worker, "VmHWM") < 300


def test_a_full_disk_is_named_and_the_node_is_not_ready(tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("A small disk needs a mount namespace.")
    mount = 'mkdir data && mount -t tmpfs -o size=16m,mode=700 tmpfs data && exec "$@"'
    with Site(tmp_path, program=("unshare", "-rm", "sh", "-c", mount, "sh", *MANAGE), **UNLIMITED) as site:
        data = Path(f"/proc/{site.process.pid}/root{site.data}")
        assert site.http.get("/readyz").status_code == 200
        (data / "filler").write_bytes(bytes(shutil.disk_usage(data).free))
        assert "disk is full" in site.http.get("/readyz").json()["message"]
        wait_until(lambda: site.http.post("/api/eval/attempt", json=IDENTITY).status_code == 503, "a refused write")
        assert "SQLITE_FULL" in site.log.read_text()
        assert site.http.get("/api/certifications/registry").status_code == 200
        (data / "filler").unlink()
        assert site.report()["certId"]
        wait_until(lambda: site.http.get("/readyz").status_code == 200, "readiness")
