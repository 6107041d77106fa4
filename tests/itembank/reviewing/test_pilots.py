import json
import threading

import pytest
from django.core import serializers
from django.core.management import CommandError

from aioq.runner.output.screen import Screen
from aioq.runner.prompts import build_prompt
from aioq.runner.reply import Reply
from aioq_common.models import Event
from itembank.models import BankItem, Pack, PilotAnswer
from itembank.reviewing.pilots import Pilot
from registry.models import Leaf
from tests.support import banks
from tests.support.chat_endpoint import Handler, Server, completion
from tests.support.clients import command, load
from tests.support.staff import PACK, VARIANTS, as_csv, choice_row, page_of, row, stored

IDS = ("easy", "miskeyed", "split", "record")


class Scripted(Handler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt, first = request["messages"][-1]["content"], request["model"] == "m1"
        self.server.prompts.append(prompt)
        if self.server.refused in prompt:
            return self.reply(400, json.dumps({"error": f"No: {self.headers['Authorization']}"}).encode())
        answers = {
            "easy": "b",
            "miskeyed": "a",
            "split": "ab"[first],
            "record": f"V:Sep<Ach | E:Ane<{'Gui' if first else 'Dat'}",
        }
        answer = next((text for name, text in answers.items() if f"Case {name}" in prompt), "ready")
        body = completion(f"{self.headers['Authorization']}\x00\nAnswer: {answer}", self.server.finish)
        return self.reply(200, json.dumps(body).encode())


@pytest.fixture
def endpoint(demo, curator):
    curator.confirm(curator.upload({"items.csv": as_csv(*map(choice_row, IDS[:3]), row("record"))}))
    with Server(0, handler=Scripted) as server:
        server.prompts, server.finish, server.refused = [], "stop", "nothing is refused"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def pilot(endpoint, model, *options):
    url = f"http://127.0.0.1:{endpoint.server_port}/v1?key=secret-in-the-address"
    return command("pilot", banks.PACK, "--model", model, "--base-url", url, *options)


def flags():
    return [stored(bank_id).pilot_flag for bank_id in IDS]


@pytest.mark.parametrize("terminal", [False, True])
def test_nothing_is_sent_without_a_yes(endpoint, capsys, monkeypatch, terminal):
    monkeypatch.setattr(Screen, "can_ask", terminal)
    monkeypatch.setattr("builtins.input", lambda: "")
    with pytest.raises(CommandError, match="Nothing was sent"):
        pilot(endpoint, "m1")
    assert "private text of 4 unpublished items of eu-ai-act to http://127.0.0.1" in capsys.readouterr().err
    assert endpoint.prompts == []


def test_two_models_flag_items_and_an_edit_outdates_that(endpoint, curator):
    leaves = Leaf.objects.count()
    assert "only once 2 models" in pilot(endpoint, "m1", "--yes")
    assert set(endpoint.prompts[1:]) == {build_prompt(stored(bank_id).document()) for bank_id in IDS}
    assert flags() == [""] * 4
    assert "against the key: 2" in pilot(endpoint, "m2", "--yes")
    assert flags() == ["all-right", "against-key", "", "against-key"]
    assert Leaf.objects.count() == leaves
    assert "review=against-key" in curator.read(f"{PACK}/change/")
    assert list(curator.client.get(VARIANTS, {"review": "all-right"}).context["cl"].result_list) == [stored("easy")]
    page = curator.read(page_of("split"))
    assert all(text in page for text in ("m1<", "m2<", "Agrees", "Differs", "Answer: a"))

    curator.save(page_of("easy"), rationale_en="Plainly so.")
    curator.save(page_of("miskeyed"), choice="a")
    assert flags()[:2] == ["all-right", ""] and curator.read(page_of("miskeyed")).count("Outdated") == 2
    assert "1 with the key" in pilot(endpoint, "m1", "--yes")
    assert flags()[1] == ""
    assert "has yet to answer" in pilot(endpoint, "m1")


def test_the_reserve_is_asked_after_the_drafts_but_no_pool_and_nothing_sealed(endpoint):
    load(banks.pool([banks.variant("reserve"), banks.variant("was-sealed")]))
    BankItem.objects.filter(bank_id="was-sealed").update(placement="sealed")
    pilot(endpoint, "m1", "--yes", "--limit", 4)
    assert not stored("reserve").pilot_answers.exists()
    pilot(endpoint, "m1", "--yes")
    assert set(PilotAnswer.objects.values_list("item__bank_id", flat=True)) == {*IDS, "reserve"}


def test_a_failure_keeps_the_other_answers_and_no_key_is_stored_or_shown(endpoint, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-in-the-environment")
    endpoint.refused = "Case split"
    with pytest.raises(CommandError, match="No answer counts for 1 item"):
        pilot(endpoint, "m1", "--yes")
    assert PilotAnswer.objects.count() == 3
    kept = serializers.serialize("json", [*PilotAnswer.objects.all(), *Event.objects.filter(action="pilot")])
    assert "Bearer ***" in kept and "secret-in" not in kept + capsys.readouterr().err


def test_cut_off_replies_flag_nothing_unless_accepted(endpoint, curator):
    pilot(endpoint, "m1", "--yes")
    endpoint.finish = "length"
    with pytest.raises(CommandError, match="Raise --max-tokens"):
        pilot(endpoint, "m2", "--yes")
    assert flags() == [""] * 4 and "Not counted" in curator.read(page_of("easy"))
    pilot(endpoint, "m2", "--yes", "--accept-incomplete")
    assert flags()[0] == "all-right"


def test_an_answer_to_an_item_that_was_edited_meanwhile_is_left_out(endpoint, curator):
    asked = stored("easy")
    curator.save(page_of("easy"), question_en="And now?")
    Pilot(Pack.objects.get(), "m1", "host", "en").store({asked: Reply("answered", "b")})
    assert not PilotAnswer.objects.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--item", "secret-000"], "no draft or reserve item"),
        (["--language", "kr"], "None of these items is written in"),
        (["--concurrency", "0"], "from 1 to 256"),
        (["--limit", "0"], "--limit is a number"),
        (["--name", "n" * 201], "1 to 200"),
    ],
)
def test_a_mistaken_option_sends_nothing(endpoint, options, message):
    with pytest.raises(CommandError, match=message):
        pilot(endpoint, "m1", "--yes", *options)
    assert endpoint.prompts == []
