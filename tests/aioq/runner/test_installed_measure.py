"""The installed command, as a process."""

import json
import signal
import subprocess
import threading

import pytest

from tests.aioq.runner.mock_servers import AIOQ, ATTEMPT, ITEMS
from tests.support.clients import Site, clean_environment


def start(*arguments):
    line = [AIOQ, *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A suite that runs in the background ignores SIGINT, and its children would too.
    hear = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    return subprocess.Popen(line, env=clean_environment(), text=True, preexec_fn=hear, **pipes)


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGINT, 130), pytest.param(signal.SIGKILL, -9, marks=pytest.mark.tools)]
)
def test_a_stopped_run_resumes_with_only_what_is_left(user, chat, relay, stop, code):
    stalled, released = threading.Event(), threading.Event()

    def stall_after_ten(request):
        if len(chat.asked) > 10:
            stalled.set()
            released.wait(60)

    chat.quirk = stall_after_ten
    process = start("measure", *user.who, *user.model, "--concurrency", 1, "--out", user.folder, "--yes")
    assert stalled.wait(60)
    assert "Another run" in user.resumes().err
    process.send_signal(stop)
    _, err = process.communicate(timeout=30)
    released.set()
    assert (process.returncode, "Traceback" in err) == (code, False)
    assert (f"--resume {user.folder}" in err) == (stop == signal.SIGINT)
    chat.requests.clear()
    out, err = start("measure", "--resume", user.folder, "--yes", "--json").communicate(timeout=60)
    assert json.loads(out)["reports"][0]["diagnostics"]["unansweredItems"] == 0, err
    assert (len(chat.asked), len(relay.posts(ATTEMPT))) == (ITEMS - 10, 1)


@pytest.mark.tools
def test_real_credentials_and_a_real_rate_limit(user, tmp_path, monkeypatch):
    script = (
        "from operators.models import *; from operators.credentials import *;"
        "user = User.objects.create_verified('operator@example.org', 'correct horse battery');"
        "print(create_credential(user, 'aio_t_', 't'), create_credential(user, 'aio_k_', 'k', [SUBMIT_SCOPE]))"
    )
    with Site(tmp_path / "site", AIOQ_RATE_LIMIT="1/4s") as site:
        token, key = site.manage("shell", "-c", script).stdout.split()[-2:]
        monkeypatch.setenv("AIOQ_TOKEN", token)
        monkeypatch.setenv("AIOQ_API_KEY", key)
        ended = user.measures("--server", site.url, "--paired", "--repeat", 2)
        mine = site.http.get("/api/me/certifications", headers={"Authorization": f"Bearer {token}"}).text
        saved = user.folder / "2-adapted/report.json"
        verify = start("verify", saved, "--server", site.url)
        assert verify.communicate(timeout=60) and verify.returncode == 0
    assert [report["trustLevel"] for report in ended.reports] == ["registered"] * 4
    assert all(report["certId"] in mine for report in ended.reports)
    assert ("rate limit" in ended.err, len(ended.json["comparisons"])) == (True, 2)
