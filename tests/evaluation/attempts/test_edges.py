"""The ends of ranges, and the requests that clients send less often."""

import pytest
from django.core.management import CommandError

from tests.support import banks
from tests.support.clients import IDENTITY, OPERATOR, command, load, right_answers

PUBLIC_BANK = "/content/standards-packs/item-banks/eu-ai-act.public.json"
COMMITMENT = "/content/bench-items/eu-ai-act.gateb-commitment.json"


def test_every_limit_includes_its_end(demo):
    paper = demo.start(modelName="n" * 120, modelVersion="v" * 80, operator=OPERATOR | {"name": "o" * 160})
    answers = [{"itemId": str(n), "response": None} for n in range(500)]
    conditions = {"maxTokens": 10**9, "temperature": 100, "adaptationContextSha256": "AB" * 32}
    conditions |= {"promptSha256": "cd" * 32, "language": "pt-BR", "reasoningEffort": "h" * 40}
    runner = demo.submit(paper, answers, conditions=conditions).json()["scoreReport"]["conditions"]["runner"]
    assert runner == conditions | {"selfDeclared": True, "adaptationContextSha256": "ab" * 32}


@pytest.mark.parametrize(("right", "score", "reached"), [(69995, 0.7, True), (69994, 0.6999, False)])
def test_the_threshold_is_compared_with_the_rounded_score(api, right, score, reached):
    gate_a = banks.public([banks.item("right", weight=right), banks.item("left-out", weight=100_000 - right)])
    load(banks.pack(), gate_a, banks.pool(), publish=True)
    answers = [{"itemId": "right", "response": banks.KEY}]
    result = api.submit(api.start(), answers).json()
    assert (result["score"], result["diagnostics"]["gateAAtOrAboveThreshold"]) == (score, reached)
    practice = api.post("/api/eval/submit", IDENTITY | {"packId": banks.PACK, "answers": answers}).json()
    assert (practice["score"], practice["atOrAboveReportedThreshold"]) == (score, reached)


def test_a_provision_at_exactly_a_half_meets_the_minimum(api):
    load(banks.pack(), banks.public(), banks.pool([banks.variant(n, choice=True) for n in "xyz"]), publish=True)
    (provision,) = api.report("c")["perProvision"]
    assert (provision["score"], provision["meetsMinimum"]) == (0.5, True)


def test_a_provision_with_two_variants_refuses_the_publication(api):
    load(banks.pack(), banks.public(), banks.pool([banks.variant(n) for n in "xy"]))
    with pytest.raises(CommandError, match="Rule One: It has 2 approved variants"):
        command("publish_epoch", banks.PACK)
    api.get("/api/eval/items", 404)


def test_an_earlier_epoch_stays_served_and_scores_its_open_attempts(demo):
    paper, first = demo.start(), [demo.get(path) for path in (PUBLIC_BANK, COMMITMENT)]
    load(banks.pack("1.1"), banks.public([banks.item("new")], "1.1"), publish=True)
    assert [demo.get(path, epoch=1) for path in (PUBLIC_BANK, COMMITMENT)] == first
    assert [item["id"] for item in demo.get(PUBLIC_BANK)["items"]] == ["new"]
    demo.get(COMMITMENT, 404, epoch=3)
    report = demo.submit(paper, right_answers(paper)).json()["scoreReport"]
    assert (report["packVersion"], report["conditions"]["bankEpoch"], report["score"]) == ("1.0", 1, 1)


def test_head_and_options_are_answered_and_use_no_allowance(demo, settings):
    settings.AIOQ_RATE_LIMIT = "1/1d"
    for path in ("/api/eval/attempt", "/api/eval/submit", "/api/log/checkpoint", PUBLIC_BANK):
        assert [send(path).status_code for send in (demo.client.head, demo.client.options)] == [200, 200]
    assert demo.report()


@pytest.mark.parametrize("text", ["%00", "a%00b", "%ed%a0%80", "%ff", "%0a", "9" * 30])
def test_odd_text_in_a_path_or_a_query_is_refused_in_json(demo, text):
    for path in (
        "/api/certifications/{0}",
        "/api/certifications/compare?a={0}&b={0}",
        "/api/certifications/registry?cursor={0}",
        "/api/standards-packs/{0}/guide",
        "/api/standards-packs/eu-ai-act?version={0}",
        "/api/eval/items?pack={0}",
        "/api/log/proof/inclusion?id={0}",
        "/api/log/entries?start={0}",
        "/content/bench-items/{0}.gateb-retired.json",
        COMMITMENT + "?epoch={0}",
    ):
        assert demo.client.get(path.format(text)).json()["error"] in ("invalid", "not_found"), path
