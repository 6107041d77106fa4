"""What shapes an answer is sent and signed, and a header's value is a secret."""

import hashlib
import json
from importlib.metadata import version

import pytest

from aioq.cli.main import run
from aioq.formats.canonical import jcs_sha256
from aioq.runner.endpoint.address import Address
from aioq.runner.prompts import prompt_template
from aioq.runner.settings import ModelSettings
from aioq.scoring.vocabulary import ANSWER_FORMATS
from tests.aioq.runner.mock_servers import ATTEMPT, SUBMIT, error
from tests.support.chat_endpoint import completion

SECRET = 'gateway"secret-0123'


def declared(relay):
    return relay.posts(SUBMIT)[-1].body["conditions"]


def test_every_option_is_sent_and_declared_also_after_a_resume(user, chat, relay, tmp_path):
    (tmp_path / "system.txt").write_bytes("Sois bref.\r\n규칙\r\n".encode("utf-16"))
    options = ["--system", "@system.txt", "--seed", 0, "--reasoning-effort", "High", "--extra-body", '{"top_p": 0.5}']
    chat.spoil(completion(None))
    assert user.measures(*options, "--published-name", "Demo 7B").code == 1
    assert "Leave out --seed" in user.resumes("--seed", 1).err
    report = user.resumes().report
    fields = {"model": "demo-model", "seed": 0, "reasoning_effort": "high", "top_p": 0.5}
    assert all(request.body.items() >= fields.items() for request in chat.requests)
    assert all(r.body["messages"][0] == {"role": "system", "content": "Sois bref.\n규칙"} for r in chat.requests)
    assert (report["modelName"], "demo-model" in str(relay.requests)) == ("Demo 7B", False)
    digest = hashlib.sha256((user.folder / "template.json").read_bytes()).hexdigest()
    signed = report["conditions"]["runner"]
    assert (signed["promptSha256"], signed["language"], signed["reasoningEffort"]) == (digest, "en", "high")


def test_the_hash_moves_with_all_that_shapes_an_answer_and_with_nothing_else(monkeypatch):
    def digest(**settings):
        return jcs_sha256(prompt_template(ModelSettings(**settings)))

    plain = digest()
    assert digest(model="other", base_url="http://127.0.0.1", header_names=["x"], concurrency=1) == plain
    others = {digest(system="Hi"), digest(seed=0), digest(reasoning_effort="low"), digest(extra_body={"top_k": 1})}
    monkeypatch.setitem(ANSWER_FORMATS, "choice", "Pick one.")
    assert len({plain, digest(), *others}) == 6


def test_a_baseline_declares_nothing(user, relay):
    assert "takes no --seed" in user.types(*user.who, "--baseline", "random", "--seed", 0, "--yes").err
    assert user.types(*user.who, "--baseline", "random", "--yes").code == 0
    assert set(declared(relay).values()) == {None}


def test_a_run_of_version_0_1_resumes_with_its_own_prompts_and_declares_no_hash(user, chat, relay):
    chat.spoil(completion(None))
    user.measures("--concurrency", 1)
    saved = user.saved("run.json", ".")
    for name in ("header_names", "reasoning_effort", "seed", "system", "extra_body", "published_name"):
        del saved["settings"][name]
    (user.folder / "run.json").write_text(json.dumps(saved))
    (user.folder / "template.json").unlink()
    prompts = {item_id: f"Old. {prompt}" + " word" * 999 for item_id, prompt in user.saved("prompts.json").items()}
    (user.folder / "1-unadapted/prompts.json").write_text(json.dumps(prompts))
    lines = [{k: v for k, v in line.items() if k not in ("usage", "seconds", "fatal")} for line in user.replies()]
    # That version saved each of these as answered.
    lines[1]["raw"], lines[2]["raw"] = completion("<think>b"), completion("b", "content_filter: OTHER")
    lines[3]["raw"]["usage"]["prompt_tokens"] = 512
    (user.folder / "1-unadapted/replies.jsonl").write_text("\n".join(map(json.dumps, lines)))
    chat.requests.clear()
    chat.spoil()
    assert user.resumes().report["diagnostics"]["unansweredItems"] == 0
    assert [request.prompt for request in chat.asked] == list(prompts.values())[:4]
    assert (declared(relay)["promptSha256"], len(relay.posts(ATTEMPT))) == (None, 1)


def test_a_header_goes_to_the_endpoint_only_and_is_never_shown_or_saved(user, chat, relay, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "replaced")
    headers = ["--header", f"authorization: Token {SECRET}", "--header", "X-Team:blue"]
    chat.spoil(error(400, f"Who is {SECRET}?"))
    stopped, refused, ended = user.measures(*headers), user.resumes(), user.resumes(*headers)
    assert (stopped.code, refused.code, ended.code) == (1, 3, 0)
    assert "--header 'x-team: VALUE'" in stopped.json["resume"]
    assert "Give --header again for authorization, x-team" in refused.err
    assert {(r.headers["authorization"], r.headers["x-team"]) for r in chat.requests} == {(f"Token {SECRET}", "blue")}
    assert "secret-0123" not in user.all_saved_text + str([stopped, refused, ended, relay.requests])


@pytest.mark.parametrize("line", ["hunter2", "Key hunter2: x", "Key: hunter2\nHost: x", "Key: hunter2é", "hunter2: "])
def test_a_mistyped_header_is_not_quoted(user, chat, line):
    ended = user.measures("--header", line)
    assert (ended.code, chat.requests, "hunter2" in ended.out + ended.err) == (3, [], False)
    assert "--header number 1" in ended.err


@pytest.mark.parametrize(
    ("path", "key", "sent"),
    [("openai/deployments/prod", "abc", "abc"), ("openai/deployments/prod", "eyJ0.e30.x", None), ("v1", "abc", None)],
)
def test_azure_gets_its_key_as_api_key(path, key, sent):
    headers = Address(f"http://127.0.0.1/{path}?api-version=2024-10-21", key).headers
    assert (headers.get("api-key"), headers["Authorization"]) == (sent, f"Bearer {key}")


@pytest.mark.parametrize(("option", "value"), [("--reasoning-effort", "low"), ("--extra-body", '{"top_k": 1}')])
def test_a_refused_field_is_traced_to_its_option(user, chat, option, value):
    chat.quirk = lambda request: error(400, f"Unknown parameter: {list(request.body)[1]}")
    assert f"Change {option}," in user.measures(option, value).err


def test_the_version_is_printed(capsys):
    assert (run(["--version"]), capsys.readouterr().out) == (0, f"aioq {version('aioq')}\n")


def test_a_password_that_the_endpoint_quotes_as_it_was_sent_is_hidden(user, chat):
    chat.quirk = lambda request: None if request.is_probe else error(400, f"Bad {request.headers['Authorization']}")
    ended = user.measures("--base-url", chat.url.replace("//", "//me:pass%40word@"))
    sent = chat.requests[0].headers["Authorization"].removeprefix("Basic ")
    assert ("Bad Basic ***" in ended.err, sent in ended.out + ended.err + user.all_saved_text) == (True, False)
