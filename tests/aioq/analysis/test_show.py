"""`aioq show`."""

import csv
import json
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest

from aioq.analysis.answers import key_text
from tests.aioq.runner.mock_servers import error
from tests.support.chat_endpoint import completion
from tests.support.keyed_model import ODD_TEXT


def shown(user, folder):
    """The terminal's text, the page, the CSV's rows and the JSON."""
    terminal = user.runs("show", folder)
    written = user.runs("show", folder, "--html", "run.html", "--csv", "run.csv", "--json")
    assert (terminal.code, written.code) == (0, 0), terminal.err + written.err
    with Path("run.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["itemId"] for row in rows] == [item["itemId"] for item in written.json["items"]]
    return terminal.out, Path("run.html").read_text(), rows, written.json


@pytest.mark.parametrize(
    ("options", "answers", "says"),
    [
        ((), 36, "AIO-S0-"),
        (("--practice", "--paired"), 24, "With context"),
        (("--paired",), 72, "With context less without"),
        (("--repeat", 2), 72, "Across the rounds"),
    ],
)
def test_every_kind_of_measurement_is_shown(user, options, answers, says):
    assert user.measures(*options).code == 0
    terminal, page, rows, document = shown(user, user.folder)
    assert says in terminal and says in page
    assert len(rows) == page.count("<h4>") == answers
    assert all(item["conformance"] is not None and item["expected"] is None for item in document["items"])
    assert ("private items" in page) == bool(rows[0]["notice"]) == ("--practice" not in options)
    attempt = user.saved("paper.json").get("attemptId", "no attempt")
    assert not any(secret in f"{terminal}{page}{rows}{document}" for secret in (attempt, "operator@example.org"))


def test_a_published_study_has_no_score_for_a_gate_b_item(user):
    study = user.studies("--paired").study
    terminal, page, _, document = shown(user, user.folder)
    gate_b = [item for item in document["items"] if item["gate"] == "gateB"]
    assert {(item["conformance"], item["scoreV"], item["article"], item["expected"]) for item in gate_b} == {
        (None,) * 4
    }
    assert all(item["reading"] for item in gate_b)
    assert (page.count("<dt>Score</dt>"), page.count("<article")) == (24, 108)
    assert "· Gate B" not in terminal and study["certId"] in terminal
    assert "verified, and of this run" not in terminal + page


def test_an_unfinished_run_shows_what_is_missing_and_no_score(user, chat):
    chat.spoil(completion("V:Ach", "length"), error(400, "No."), always=True)
    assert user.studies_privately().code == 1
    terminal, page, _, document = shown(user, user.folder)
    assert (document["finished"], {item["conformance"] for item in document["items"]}) == (False, {None})
    assert all(
        words in text for words in ("unfinished", "cut off", "HTTP 400", "--resume") for text in (terminal, page)
    )


def test_reasoning_tokens_and_time_are_shown(user, chat):
    usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 7}}
    chat.quirk = lambda request: completion("a", reasoning_content="Weighing it.") | usage
    user.studies_privately()
    terminal, page, _, document = shown(user, user.folder)
    assert page.count('<details><summary>Reasoning</summary><pre dir="auto">Weighing it.') == 108
    assert document["usage"]["model"]["completionTokens"] == 756 and document["usage"]["model"]["seconds"] > 0
    assert "10,800" in terminal and "10,800" in page


def test_a_reply_stays_text_and_the_files_stay_private(user, studied, starter):
    folder = studied("private", lambda item: item is starter[-1])
    Path("run.html").touch(mode=0o644)
    terminal, page, rows, document = shown(user, folder)
    assert "1 of 108" in terminal and "\\x1b[2J[b]" in terminal and "\x1b" not in terminal
    assert all(key_text(starter[-1]["expected"]) in text for text in (terminal, unescape(page)))
    assert "<img" not in page and page.count("<script>") == 1
    [cell] = [row["reply"] for row in rows if row["itemId"] == starter[-1]["id"]]
    assert cell == "'" + ODD_TEXT.replace(";@", ";'@").replace("\n-", "\n'-")
    assert ODD_TEXT in [item["reply"] for item in document["items"]]
    assert all("answer keys" in text for text in (terminal, page, rows[0]["notice"], document["notice"]))
    assert {Path(name).stat().st_mode & 0o777 for name in ("run.html", "run.csv")} == {0o600}


def test_it_needs_no_django_and_redirected_json_is_private(studied):
    script = "import sys; from aioq.cli.main import run; sys.modules['django'] = None; sys.exit(run(sys.argv[1:]))"
    with (saved := Path("run.json")).open("w") as output:
        saved.chmod(0o644)
        line = [sys.executable, "-c", script, "show", studied("private"), "--json", "--html", "run.html"]
        subprocess.run(line, stdout=output, check=True)
    assert (len(json.loads(saved.read_text())["items"]), saved.stat().st_mode & 0o777) == (108, 0o600)


def test_bad_folders_and_targets_are_refused(user, studied):
    folder = studied("private")
    for arguments, says in (
        (["."], "not a run folder"),
        ([folder, "--html", "."], "not a file"),
        ([folder, "--csv", folder / "run.json"], "run's own files"),
        ([folder, "--csv", "out", "--html", "./out"], "same file"),
        ([folder, "--csv", folder / "run.json/out.csv"], "Cannot write"),
    ):
        ended = user.runs("show", *arguments)
        assert (ended.code, says in ended.err) == (3, True), ended.err
    (folder / "1-study/result.json").write_text('{"study": {}}')
    assert "malformed" in user.runs("show", folder).err


def test_a_key_is_written_as_a_reading_is():
    layers = {"v": {"prevailed": ["Sda"], "deprioritized": ["Fac", "Pod"]}, "s": {"prevailed": ["Gov"]}}
    assert key_text(layers) == "V: Fac or Pod < Sda | S: Gov"
    assert key_text({"choice": "c", "adjacentChoices": ["b"]}) == "c (half for b)"


def test_the_folder_above_or_below_a_run_names_the_run(user):
    user.measures("--practice")
    for folder in (user.folder.parent, user.folder / "1-unadapted"):
        assert f"Did you mean {user.folder}?" in user.runs("show", folder).err


def test_a_study_with_incomplete_replies_says_why_its_counts_differ_from_the_signed_ones(user, chat):
    chat.quirk = lambda request: None if request.is_probe else completion("Well,", "length")
    assert user.studies("--accept-incomplete").study["arms"][0]["unreadableItems"] == 108
    assert "counted here by its fault" in user.runs("show", user.folder).out


@pytest.mark.parametrize("option", ["--csv", "--html"])
def test_only_a_file_that_show_wrote_is_replaced(user, studied, option):
    folder, other = studied("private"), "--html" if option == "--csv" else "--csv"
    theirs = {"bank.csv": b"id,gate\r\nb-1,B\r\n", "bank.json": b"{}", "page.html": b"<!doctype html>\n<html>"}
    for name, content in theirs.items():
        Path(name).write_bytes(content)
    Path("link.csv").symlink_to(folder / "run.json")
    for name in (*theirs, "link.csv"):
        before, ended = Path(name).read_bytes(), user.runs("show", folder, option, name, other, "new")
        assert (ended.code, Path(name).read_bytes(), Path("new").exists()) == (3, before, False)
    Path("latest").symlink_to("shown")
    assert [user.runs("show", folder, option, name).code for name in ("shown", "shown", "latest")] == [0, 0, 0]
    assert Path("latest").is_symlink()
