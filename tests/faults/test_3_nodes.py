"""Two nodes behave as one registry."""

import re
import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import redis

from tests.faults.cluster import MANAGE, Node, http
from tests.faults.traffic import Traffic, new_paper, new_report, submit
from tests.support import banks
from tests.support.clients import IDENTITY

pytestmark = pytest.mark.faults


def test_nodes_that_started_together_made_one_log_and_no_starter_pack(cluster):
    assert cluster.sql("SELECT count(*) FROM itembank_bankitem WHERE from_starter") == [(0,)]
    assert cluster.sql("SELECT 1 FROM django_migrations GROUP BY app, name HAVING count(*) > 1") == []
    first, second = (http.get(f"{node.url}/readyz").raise_for_status().json() for node in cluster.nodes)
    assert first == second
    assert not [node for node in cluster.nodes if "Note:" in node.serve.log.read_text()]


def test_one_attempt_sent_to_both_nodes_at_once_wins_once(cluster, measured):
    urls, rounds = [node.url for node in cluster.nodes] * 2, 50
    together = threading.Barrier(len(urls))

    def send(url, paper):
        together.wait()
        return submit(url, paper)

    with ThreadPoolExecutor(len(urls)) as pool:
        for _ in range(rounds):
            replies = list(pool.map(send, urls, [new_paper(urls[0])] * len(urls)))
            won, *lost = sorted(replies, key=lambda reply: reply.status_code)
            assert [reply.status_code for reply in (won, *lost)] == [201, 410, 410, 410]
            assert [reply.json()["result"] for reply in lost] == [won.json()] * 3
    measured(f"{rounds} attempts, each sent {len(urls)} times")


def test_concurrent_submissions_leave_no_gap_in_the_log(cluster, measured):
    with Traffic().flowing(*[node.url for node in cluster.nodes] * 8, pause=0) as traffic:
        traffic.wait_for_reports(300)
    size = int(http.get(f"{cluster.url}/api/log/checkpoint").text.splitlines()[1])
    assert cluster.sql("SELECT index FROM registry_leaf ORDER BY index") == [(index,) for index in range(size)]
    logged = cluster.sql("SELECT subject FROM registry_leaf WHERE kind = 'record' ORDER BY 1")
    assert logged == cluster.sql("SELECT cert_id FROM registry_record ORDER BY 1")
    measured(f"{traffic.settle(cluster.nodes[0].url)}; {size} leaves")


def test_a_client_behind_nginx_has_one_allowance_whatever_it_claims(cluster):
    def attempts(source, count):
        with httpx.Client(transport=httpx.HTTPTransport(local_address=source), timeout=60) as client:
            for n in range(count):
                names = ("X-Forwarded-For", "X-Forwarded-For", "X_Forwarded_For", "X-Real-IP", "CF-Connecting-IP")
                claims = [(name, f"203.0.113.{n}, 192.0.2.{n}") for name in names] + [("Forwarded", f"for=192.0.2.{n}")]
                yield client.post(f"{cluster.url}/api/eval/attempt", json=IDENTITY, headers=claims)

    first = list(attempts("127.0.0.2", 16))
    assert [reply.status_code for reply in first] == [201] * 10 + [429] * 6
    assert Counter(reply.status_code for reply in attempts("127.0.0.3", 11)) == {201: 10, 429: 1}
    with redis.Redis.from_url(cluster.redis.url) as counters:
        assert min(counters.ttl(key) for key in counters.keys("*rl:*")) > 0, "a counter would never expire"
    for node in cluster.nodes:
        log = node.serve.log.read_text()
        assert any(reply.headers["X-Request-ID"] in log for reply in first), "nginx did not use both nodes"


def test_nginx_refuses_a_large_body_as_the_api_does(cluster):
    # Many times, since a node that closed early would only now and then be taken for failed.
    for number, megabytes in enumerate([*[5] * 100, 34]):
        with httpx.Client(transport=httpx.HTTPTransport(local_address=f"127.0.1.{number + 1}"), timeout=60) as client:
            reply = client.post(f"{cluster.url}/api/eval/submit", content=b" " * (megabytes << 20))
        assert (reply.status_code, reply.json()["error"]) == (413, "too_large")


def test_both_nodes_draw_from_a_new_epoch_at_once(cluster):
    def epochs():
        return [new_report(node.url)["conditions"]["bankEpoch"] for node in cluster.nodes]

    before = epochs()[0]
    files = {"pack.json": banks.pack("2.0"), "public.json": banks.public(version="2.0")}
    cluster.nodes[0].manage("import_bank", banks.write(cluster.folder / "second-version", files), "--publish")
    assert epochs() == [before + 1] * 2


def test_both_nodes_sign_with_a_rotated_key_at_once_and_one_without_it_signs_nothing(cluster):
    first, second = cluster.nodes
    old = new_report(first.url)
    refused = first.run(*MANAGE, "rotate_signing_key")
    assert refused.returncode == 1
    assert "add it to every node first" in refused.stderr

    first.manage("create_secrets", cluster.folder / "next", "--next-key")
    [key] = (cluster.folder / "next/keys").iterdir()
    for node in (first, second, cluster.tasks):
        shutil.copy(key, node.folder / "secrets/keys")
    assert new_report(second.url)["signatureKeyId"] == old["signatureKeyId"]
    with Traffic().flowing(first.url, second.url, pause=0.1) as traffic:
        first.manage("rotate_signing_key")
        assert [new_report(node.url)["signatureKeyId"] for node in cluster.nodes] == [key.stem] * 2
    assert {reply.status for reply in traffic.replies} == {201}
    assert http.get(f"{second.url}/api/certifications/{old['certId']}").json()["verification"]["signatureValid"]

    (second.folder / "secrets/keys" / key.name).unlink()
    paper = new_paper(second.url)
    assert (submit(second.url, paper).status_code, second.health("/readyz")) == (503, 503)
    shutil.copy(key, second.folder / "secrets/keys")
    assert (submit(second.url, paper).status_code, second.health("/readyz")) == (201, 200)


def test_a_node_that_made_its_own_secrets_says_so_and_signs_nothing(cluster):
    stranger = Node(cluster.folder / "stranger", DATABASE_URL=cluster.database_url)
    keys = cluster.sql("SELECT kid FROM registry_signingkey")
    with stranger.serve.running():
        assert submit(stranger.url, new_paper(stranger.url)).status_code == 503
    assert "does not hold the current signing key" in stranger.serve.log.read_text()
    assert "Give every node the same AIOQ_SECRET_KEY" in stranger.serve.log.read_text()
    assert cluster.sql("SELECT kid FROM registry_signingkey") == keys


def test_a_url_that_its_server_refuses_stops_the_start_and_shows_no_password(cluster, tmp_path):
    wrong = [
        ("REDIS_URL", cluster.redis.url.replace("//", "//someone:hunter2@")),
        ("REDIS_URL", f"{cluster.redis.url}?no_such_option=hunter2"),
        ("DATABASE_URL", cluster.database_url.replace("//aioq@", "//someone:hunter2@")),
        ("DATABASE_URL", f"{cluster.database_url}?no_such_option=hunter2"),
    ]
    for name, url in wrong:
        node = Node(tmp_path, **{"DATABASE_URL": cluster.database_url, name: url})
        result = node.run(*node.serve.command)
        assert result.returncode == 1
        assert name in result.stderr
        assert not re.search("hunter2|Traceback", result.stderr)
