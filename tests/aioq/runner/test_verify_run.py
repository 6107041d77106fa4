"""`aioq verify` on the folder that `aioq measure` wrote."""

import json

import pytest

from aioq.cli.main import run
from tests.support.chat_endpoint import completion


@pytest.fixture
def verify(user, live_site, capsys):
    def verified(*options, folder=user.folder):
        status = run(["verify", str(folder), "--json", *map(str, options or ("--server", live_site.url))])
        return status, json.loads(capsys.readouterr().out)

    return verified


def checks(document, outcome):
    found = document["reports"][-1]["checks"]
    return {check["name"]: check["detail"] for check in found if check["outcome"] == outcome}


def test_a_run_holds_online_offline_and_paper_by_paper(user, verify, live_site, tmp_path):
    user.measures("--paired", "--max-tokens", 50)
    status, document = verify()
    assert (status, [report["folder"] for report in document["reports"]]) == (0, ["1-unadapted", "1-adapted"])
    assert "12 of 12 on Gate A and 24 of 24 on Gate B" in checks(document, "holds")["scores"]
    assert verify(folder=user.folder / "1-adapted")[1]["reports"] == document["reports"][1:]
    (keys := tmp_path / "keys.json").write_bytes(live_site.http.get("/.well-known/aio-cert-key.json").content)
    status, document = verify("--keys", keys)
    assert status == 0 and "answers" in checks(document, "holds") and "scores" in checks(document, "unchecked")
    assert run(["verify", str(user.folder)]) == 3


def test_each_altered_file_fails_its_check(user, verify, chat):
    chat.spoil(completion("A marked reply."))
    report = user.measures("--paired", "--concurrency", 1).reports[0]
    scenario = json.dumps(user.saved("paper.json")["gateA"]["items"][0]["scenario"]["en"], ensure_ascii=False)
    for name, old, new, failing in [
        ("1-unadapted/submission.json", "A marked", "A better", "answers"),
        ("1-unadapted/replies.jsonl", "A marked", "A better", "replies"),
        ("1-unadapted/report.json", report["modelName"], "another", "run"),
        ("1-unadapted/result.json", '"unreadable"', '"scored"', "copies"),
        ("1-unadapted/paper.json", scenario, '"Easy."', "scores"),
        ("template.json", "Answer", "Cheat", "run"),
        ("context.md", "e", "a", "run"),
    ]:
        saved = (path := user.folder / name).read_text()
        path.write_text(saved.replace(old, new))
        status, document = verify()
        failed = [c["name"] for each in document["reports"] for c in each["checks"] if c["outcome"] == "fails"]
        assert (status, document["holds"], failed[:1]) == (2, False, [failing]), name
        path.write_text(saved)


def test_a_registry_that_signed_a_wrong_score_is_found_out(user, verify, monkeypatch):
    user.measures()
    monkeypatch.setattr("aioq.scoring.points.LayerKey.halves", lambda *codes: 2)
    status, document = verify()
    assert status == 2 and "gets another score" in checks(document, "fails")["scores"]


def test_a_folder_without_a_report_gets_no_verdict(user, verify):
    user.measures("--practice")
    status, document = verify()
    assert status == 3 and "holds no signed report" in document["message"]
