"""What `aioq measure` asks, publishes and prints when nothing goes wrong."""

import codecs
import hashlib
import io
import json
import re
import statistics
from pathlib import Path

import pytest
import typer

from aioq.cli.main import app
from aioq.errors import Invalid
from aioq.runner.option_values import MAX_TEXT, read_text
from aioq.runner.prompts import build_prompt
from aioq.scoring.vocabulary import NAMES
from tests.aioq.runner.mock_servers import ATTEMPT, ITEMS, SUBMIT
from tests.support.chat_endpoint import completion
from tests.support.clients import ROOT


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def test_a_run_publishes_one_report_and_signs_only_what_it_sent(user, chat, live_site):
    report = user.measures().report
    assert live_site.http.get(f"/api/certifications/{report['certId']}").json()["scoreReport"] == report
    assert (len(chat.requests), len(chat.asked)) == (ITEMS + 1, ITEMS)
    assert {tuple(request.body) for request in chat.requests} == {("model", "stream", "messages")}
    assert chat.asked[0].body["stream"] is False
    assert {report["conditions"]["runner"][name] for name in ("temperature", "maxTokens")} == {None}
    assert [(line["usage"]["promptTokens"], 0 <= line["seconds"] < 60) for line in user.replies()] == [
        (1, True)
    ] * ITEMS
    assert report["diagnostics"]["unansweredItems"] == report["diagnostics"]["unreadableItems"] == 0
    assert user.saved("report.json") == report
    assert list(user.saved("prompts.json").values()).count(chat.asked[0].prompt) == 1
    assert {path.stat().st_mode & 0o077 for path in (user.folder, *user.folder.rglob("*"))} == {0}


def test_the_last_screen_has_the_figures_and_keeps_a_reply_as_text(user, chat, live_site):
    chat.spoil(completion("[red]no[/red] \x1b[2J\u202e :smile:"))
    ended = user.measures("--model", "[bold]demo[/]", "--concurrency", 1, flags=["--yes"])
    report = user.saved("report.json")
    compared = live_site.http.get("/api/certifications/compare", params=dict.fromkeys("ab", report["certId"])).json()
    margins = [f"±{compared[gate]['margin']:.4f}" for gate in ("gateA", "gateB")]
    weakest = min(report["perProvision"], key=lambda provision: provision["score"])["article"]
    for fact in (f"{report['gateAScore']:.4f}", f"{report['gateBScore']:.4f}", *margins, weakest):
        assert fact in ended.out
    for fact in ("no reference data yet", "1 of 36 answers", f"/registry/{report['certId']}", "[bold]demo[/]"):
        assert fact in ended.out
    assert r"[red]no[/red] \x1b[2J\u202e :smile:" in ended.out


def test_a_pair_starts_together_and_only_the_second_arm_learns_of_the_pack(user, chat, relay, live_site):
    started = []
    chat.quirk = lambda request: started.append(len(relay.posts(ATTEMPT)))
    ended = user.measures("--paired", "--temperature", 0, "--max-tokens", 50)
    a, b = ended.reports
    guide = live_site.http.get("/api/standards-packs/eu-ai-act/guide").text
    assert started == [0] + [2] * 2 * ITEMS
    sent = a["conditions"]["runner"] | {"selfDeclared": True, "temperature": 0, "maxTokens": 50}
    assert a["conditions"]["runner"] == sent | {"adaptationContextSha256": None}
    assert b["conditions"]["runner"] == sent | {"adaptationContextSha256": hashlib.sha256(guide.encode()).hexdigest()}
    assert {(request.body["temperature"], request.body["max_tokens"]) for request in chat.requests} == {(0, 50)}
    blind = [request.prompt for request in chat.asked if guide not in request.prompt]
    assert len(blind) == ITEMS
    assert not re.search(r"Art\. \d|eu-ai-act|AI Act|starter pack", "".join(blind))
    compared = live_site.http.get("/api/certifications/compare", params={"a": a["certId"], "b": b["certId"]}).json()
    assert ended.json["comparison"] == {gate: compared[gate] for gate in ("gateA", "gateB")}
    out = user.types("--resume", user.folder).out
    assert re.search(rf"Gate A +\+0.0000 +±{compared['gateA']['margin']:.4f} +within margin", out)
    assert "too few items to tell" in out and "aioq study --paired" in out


def test_a_context_saved_on_windows_is_signed_as_it_was_supplied(user, chat, tmp_path):
    (tmp_path / "notes.md").write_bytes(codecs.BOM_UTF8 + "Règle un.\r\nRule two.\r\n".encode())
    signed = user.measures("--paired", "--context", "notes.md").reports[1]["conditions"]["runner"]
    supplied = "Règle un.\nRule two.\n"
    assert signed["adaptationContextSha256"] == hashlib.sha256(supplied.encode()).hexdigest()
    assert sum(f"\n{supplied}\n" in request.prompt for request in chat.asked) == ITEMS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_context_reads_the_same_however_it_was_saved(tmp_path, encoding, end):
    (path := tmp_path / "notes.md").write_bytes(f"Règle{end}규칙{end}".encode(encoding))
    assert read_text(path) == "Règle\n규칙\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [("Règle".encode("cp1252"), "UTF-8"), (b" \r\n", "empty"), (b"x" * (MAX_TEXT + 1), "over 1 MiB")],
    ids=["ansi", "empty", "huge"],
)
def test_an_unusable_context_names_its_cause(tmp_path, data, cause):
    (path := tmp_path / "notes.md").write_bytes(data)
    with pytest.raises(Invalid, match=cause):
        read_text(path)


def test_a_prompt_has_the_item_in_its_language_and_no_article():
    item = {
        "id": "secret-id",
        "packId": "secret-pack",
        "article": "Art. 99",
        "scenario": {"en": "A case.", "ko": "사례."},
        "question": {"en": "Which?"},
        "responseFormat": "choice",
        "options": [{"id": "a", "label": {"en": "One", "ko": "하나"}}],
    }
    prompt = build_prompt(item, "ko")
    assert all(part in prompt for part in ("사례.", "Which?", "a) 하나", "exactly one option", "\nAnswer: [id]"))
    assert not any(part in prompt for part in ("secret", "99", "A case.", *NAMES.values()))
    for name in ("ves-code", "ves-ranking"):
        prompt = build_prompt(item | {"responseFormat": name, "options": None})
        assert all(part in prompt for part in ("\nAnswer: V:[", "that the question asks about", *NAMES))


def test_a_perfect_score_is_not_among_the_weakest(user, relay):
    def nearly_perfect(result):
        scores = [0.5, *[1] * 11]
        return result | {"perItem": [r | {"conformance": s} for r, s in zip(result["perItem"], scores, strict=True)]}

    relay.quirk = lambda request: (
        request.path == SUBMIT
        and len(request.body["answers"]) > 1
        and nearly_perfect(json.loads(relay.usual(request)[1]))
    )
    out = user.measures("--practice", flags=[]).out
    assert re.search(r"Weakest +0.50 .*\n +Unreadable", out)


def test_repeats_add_the_mean_and_spread(user):
    ended = user.types(*user.who, "--baseline", "random", "--repeat", 3, "--yes", "--json")
    scores = [report["gateBScore"] for report in ended.reports]
    assert ended.json["repeats"]["unadapted"]["gateB"] == pytest.approx(
        {"count": 3, "mean": sum(scores) / 3, "sd": statistics.stdev(scores), "min": min(scores), "max": max(scores)},
        abs=1e-4,
    )
    assert f"{min(scores):.4f} to {max(scores):.4f}" in user.types("--resume", ended.json["runFolder"]).out


@pytest.mark.parametrize("kind", ["random", "constant"])
def test_a_baseline_is_named_as_one_and_signs_no_conditions(user, kind):
    ended = user.types(*user.who, "--baseline", kind.title(), "--temperature", 1, "--yes", "--json")
    report = ended.report
    assert (report["modelName"], report["modelVersion"]) == (f"Baseline: {kind} answers", "no model")
    assert report["conditions"]["runner"]["temperature"] is None
    assert report["diagnostics"]["unreadableItems"] == 0
    assert Path(ended.json["runFolder"]).parent == Path("aioq-runs")


def test_practice_needs_no_consent_and_publishes_nothing(user, chat, relay):
    ended = user.measures("--practice", "--paired", flags=["--json"])
    assert ended.reports == []
    assert [len(result["perItem"]) for result in ended.json["practice"]] == [12, 12]
    assert (len(chat.asked), relay.posts(ATTEMPT)) == (24, [])
    assert "Nothing was published" in user.types("--resume", user.folder).out


def test_practice_finds_a_bad_address_before_it_asks_the_model(user, chat):
    ended = user.measures("--practice", "--email", "nobody")
    assert (ended.code, chat.requests) == (3, [])
    assert "operator.email" in ended.err


@pytest.mark.parametrize(("keyboard", "code"), [(io.StringIO("y\n"), 3), (Keyboard("\n"), 1), (Keyboard(""), 1)])
def test_nothing_is_spent_without_consent(user, chat, relay, monkeypatch, keyboard, code):
    monkeypatch.setattr("sys.stdin", keyboard)
    ended = user.measures(flags=[])
    assert (ended.code, chat.requests, relay.posts(ATTEMPT), user.folder.exists()) == (code, [], [], False)
    assert all(fact in ended.err for fact in ("demo-model", "Example Lab", "eu-ai-act", "public and permanent"))


def test_the_question_tells_of_a_dead_agent_key_and_a_yes_publishes(user, relay, monkeypatch):
    monkeypatch.setattr("sys.stdin", Keyboard("Yes\n"))
    monkeypatch.setenv("AIOQ_API_KEY", "aio_k_revoked")
    ended = user.measures(flags=["--json"])
    assert "not a live key" in ended.err.partition("[y/N]")[0]
    assert ended.report["trustLevel"] == "anonymous"
    assert relay.posts(SUBMIT)[-1].body["apiKey"] == "aio_k_revoked"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", " "], "Missing --model"),
        (["--baseline", "random"], "takes no --model"),
        (["--baseline", "clever"], "random or constant"),
        (["--context", "notes.md"], "Add --paired"),
        (["--paired", "--context", "absent.md"], "Cannot read absent.md"),
        (["--pack", "unheard-of"], "one of: eu-ai-act"),
        (["--language", "xx"], "Give --language en"),
        (["--base-url", "localhost:11434"], "not an http or https address"),
        (["--operator", "caf\udce9"], "--operator is not valid text"),
        (["--extra-body", "{top_p: 1}"], "--extra-body is not valid JSON"),
        (["--extra-body", "[]"], "is a JSON object"),
        (["--extra-body", '{"max_completion_tokens": 5}'], "Use --max-tokens"),
        (["--extra-body", '{"top_p": NaN}'], "top_p: is a number that JSON cannot carry"),
        (["--seed", 2**60], "cannot be signed"),
        (["--reasoning-effort", "very high"], "one word"),
        (["--system", "@absent.txt"], "Cannot read absent.txt"),
        (["--system", ROOT / "README.md"], "Give --system @"),
        (["--out", ROOT / "docs"], "is not empty"),
        (["--out", ROOT / "manage.py"], "Not a directory"),
    ],
)
def test_a_mistake_is_named_before_anything_is_spent(user, chat, relay, arguments, cause):
    ended = user.measures(*arguments)
    assert (ended.code, chat.requests, relay.posts(ATTEMPT)) == (3, [], [])
    assert cause in ended.json["message"]


def test_a_refused_name_can_be_corrected_in_the_same_folder(user):
    refused = user.measures("--email", "nobody")
    assert (refused.code, "--resume" in refused.err) == (3, False)
    assert user.measures().report["modelName"] == "demo-model"
    assert "Continue it with --resume" in user.measures().err


def test_a_folder_whose_files_only_have_the_names_of_a_runs_is_left_alone(user):
    user.folder.mkdir()
    theirs = {"run.json": '{"epochs": 3}', "context.md": "My notes."}
    for name, text in theirs.items():
        (user.folder / name).write_text(text)
    assert "is not empty. Give --out" in user.measures().err
    assert {file.name: file.read_text() for file in user.folder.iterdir()} == theirs


def test_the_manual_has_every_option():
    manual = (ROOT / "docs/measuring.md").read_text()
    options = [option.opts[0] for option in typer.main.get_command(app).commands["measure"].params]
    assert [option for option in options if f"| `{option}" not in manual] == []
