import random
from datetime import UTC, datetime
from itertools import product
from math import inf

import pytest
import time_machine
from django.utils import timezone

from aioq_common.paging import Span
from registry.issuing import issue_reports
from registry.log.ledger import locked_ledger
from registry.search.folding import fold
from registry.search.matching import first_keys, load_records
from tests.support.clients import OPERATOR
from tests.support.sample_registry import certificate, withdrawn
from tests.support.studies import new_study, verified_token

PATH = "/api/certifications/registry"


def found(api, **query):
    return [result["certId"] for result in api.get(PATH, **query)["results"]]


@pytest.mark.parametrize(
    ("typed", "folded"),
    [
        ("Université  de\u00a0Montréal", "universite de montreal"),
        ("Universite\u0301", "universite"),
        ("Ze\u200bphy\u00adr\ufe0fine\u2060", "zephyrine"),
        ("İSTANBUL Łódź Tromsø", "istanbul lodz tromso"),
        ("ＧＰＴ\u20115", "gpt-5"),
        ("\u3164\u200d", ""),
        ("서울 ガス हिंदी", "서울 ガス हिंदी"),
    ],
)
def test_folding_drops_case_accents_and_invisible_characters(typed, folded):
    assert fold(typed) == folded


def test_every_word_must_be_in_the_model_its_version_or_the_operator(demo):
    operator = OPERATOR | {"name": "Université de Lyon"}
    wanted = demo.report(modelName="Zephy\u200brine-7B", modelVersion="Q4_K_M", operator=operator)["certId"]
    demo.report(modelName="other-7B")
    for text in ("Zephyrine-7B Q4_K_M", "zephyrine 7b", "7b universite", "q4_k_m", "LYON zeph\u200byrine", wanted[-8:]):
        assert found(demo, q=text) == [wanted], text
    assert found(demo, q="zephyrine other") == found(demo, q="lyon example") == found(demo, q="7b nothing") == []


def test_a_study_is_found_by_either_arm_and_listed_under_its_last(demo):
    study = new_study(demo)["certId"]
    demo.report()
    for query in ({"q": "first-model"}, {"q": "second 2"}, {"model": "second-model"}, {"documentType": "study"}):
        assert found(demo, **query) == [study]
    assert found(demo, q=study[-8:].lower()) == [study]


def test_whole_names_and_domains(demo):
    verified = demo.report(modelName="Modèle", token=verified_token(domain="xn--bcher-kva.org"))["certId"]
    claimed = demo.report(modelName="modele 2")["certId"]
    legacy = certificate()["certId"]
    withdrawn(demo.report(modelName="Modèle", token=verified_token("b@example.org", "xn--bcher-kva.org")), hide=True)
    assert found(demo, model="MODELE") == found(demo, domain="Bücher.org") == found(demo, verified="true") == [verified]
    assert found(demo, model="modele", domain="bücher.org", operator="example lab") == [verified]
    assert found(demo, operator="EXAMPLE  lab", documentType="score-report") == [claimed, verified]
    assert set(found(demo, verified="false")) == {claimed, legacy}
    assert found(demo, operator="example") == found(demo, domain="bücher.org", verified="false") == []


def test_dates_are_whole_days_in_utc(demo):
    ids = []
    for moment in ("01T23:59:59.999", "02T00:00:00", "02T23:59:59.999", "03T00:00:00"):
        with time_machine.travel(datetime.fromisoformat(f"2026-03-{moment}").replace(tzinfo=UTC), tick=False):
            ids.insert(0, demo.report()["certId"])
    day = {"from": "2026-03-02", "to": "2026-03-02"}
    assert found(demo, **day) == ids[1:3]
    assert demo.get(demo.get(PATH, limit=1, **day)["next"])["results"][0]["certId"] == ids[2]
    assert found(demo, **{"from": "0001-01-01", "to": "9999-12-31"}) == found(demo, **{"from": "", "to": ""}) == ids
    assert found(demo, to="0001-01-01") == found(demo, **{"from": "9999-12-31"}) == []


@pytest.mark.parametrize(
    "query", [{"from": "2026-02-30"}, {"to": "3/4/2026"}, {"verified": "maybe"}, {"domain": "a b"}, {"model": "\0"}]
)
def test_a_bad_filter_is_named(demo, query):
    assert [detail["field"] for detail in demo.get(PATH, 400, **query)["details"]] == list(query)


@pytest.mark.parametrize("few", [1, 3, 128])
def test_any_two_words_give_what_a_plain_scan_gives(demo, monkeypatch, few):
    if few == 3:
        # Every word is then as common as in a large registry.
        monkeypatch.setattr("registry.search.by_name._estimate", lambda names, counted: inf)
    monkeypatch.setattr("registry.search.by_name.FEW_NAMES", few)
    rng, measured = random.Random(2), demo.report(modelName="-", modelVersion="-", operator=OPERATOR | {"name": "-"})
    measured = {key: value for key, value in measured.items() if not key.startswith(("signature", "certId"))}
    long = "a" * 16
    texts = [
        (rng.choice(["mx", "my", "mx both", f"{long}1"]), rng.choice("vw"), rng.choice(["ox", "oy both", f"{long}2"]))
        for _ in range(60)
    ]
    reports = [measured | {"modelName": m, "modelVersion": v, "operator": {"name": o}} for m, v, o in texts]
    with locked_ledger() as ledger:
        ids = [record.cert_id for record in issue_reports(ledger, reports)]
    for words in product(("m", "mx", "my", "v", "ox", "both", "x", f"{long}1", f"{long}2", "none"), repeat=2):
        expected = [id_ for id_, each in zip(ids, texts, strict=True) if all(word in " ".join(each) for word in words)]
        assert found(demo, q=" ".join(words), limit=5) == expected[::-1][:5], words
        oldest = load_records(first_keys({"q": " ".join(words)}, timezone.now(), Span(order="pk"), 5))
        assert [record.cert_id for record in oldest] == expected[:5], words
        of_model = [id_ for id_ in expected if texts[ids.index(id_)][0] == "mx"]
        assert found(demo, q=" ".join(words), model="mx", limit=5) == of_model[::-1][:5], words


@pytest.mark.parametrize("few", [1, 2, 4])
def test_a_word_within_a_domain_or_an_operator_gives_what_a_plain_scan_gives(demo, monkeypatch, few):
    monkeypatch.setattr("registry.search.by_name.FEW_NAMES", few)
    rng, measured = random.Random(3), demo.report(modelName="-", modelVersion="-", operator=OPERATOR | {"name": "-"})
    measured = {key: value for key, value in measured.items() if not key.startswith(("signature", "certId"))}
    # The rarer names are in the older half, beyond the first walk.
    kinds = [("m old", "o both", "a.org"), ("m both", "o old", "a.org"), ("m", "o old", "b.org"), ("m", "o", None)]
    texts = [*rng.choices(kinds, k=30), *[("m", "o", "a.org"), ("m", "o", "b.org")] * 40]
    reports = [measured | {"modelName": m, "operator": {"name": o}, "verifiedDomain": d} for m, o, d in texts]
    with locked_ledger() as ledger:
        newest = list(zip([record.cert_id for record in issue_reports(ledger, reports)], texts, strict=True))[::-1]
    for text, domain, operator in product(("old", "both", "old both", "o"), ("", "a.org", "b.org", "c.org"), ("", "o")):
        expected = [
            id_
            for id_, (m, o, d) in newest
            if all(word in f"{m} {o}" for word in text.split()) and domain in ("", d) and operator in ("", o)
        ]
        assert found(demo, q=text, domain=domain, operator=operator, limit=5) == expected[:5], (text, domain, operator)


def test_a_name_is_found_whenever_it_was_used_even_if_the_clock_went_back(demo, monkeypatch):
    monkeypatch.setattr("registry.search.by_name.FEW_NAMES", 1)
    measured = demo.report(modelName="-", modelVersion="-", operator=OPERATOR | {"name": "-"})
    measured = {key: value for key, value in measured.items() if not key.startswith(("signature", "certId"))}
    issued = []
    for day, model in ((2, "again"), (3, "once"), (9, "again"), (5, "again"), (7, "other"), (12, "other")):
        with time_machine.travel(datetime(2026, 3, day, tzinfo=UTC)), locked_ledger() as ledger:
            reports = [measured | {"modelName": model}] + [measured] * 45
            issued.append((day, model, issue_reports(ledger, reports)[0].cert_id))
    for word, more in product(("again", "once", "other", "o"), ("", " -")):
        expected = [cert_id for _, model, cert_id in sorted(issued, reverse=True) if word in model]
        assert found(demo, q=word + more) == expected, word + more


def test_a_word_within_a_model_finds_a_study_whose_label_has_no_room_for_that_model(demo, monkeypatch):
    monkeypatch.setattr("registry.search.by_name.FEW_NAMES", 1)
    study = {key: value for key, value in new_study(demo).items() if not key.startswith(("signature", "certId"))}
    first, last = study["arms"]
    # Each of these folds to 18 characters.
    long = study | {"arms": [first | {"modelName": "rare " + "\ufdfa" * 100}, last]}
    with locked_ledger() as ledger:
        cert_id = issue_reports(ledger, [long, *[study] * 20])[0].cert_id
    assert found(demo, model=last["modelName"], q="rare") == [cert_id]
