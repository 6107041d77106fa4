import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
import time_machine
from django.utils import timezone
from hypothesis import example, given
from hypothesis import strategies as st

from aioq.formats.records import signature_fault
from aioq.formats.signatures import read_key_document
from registry.certificates import import_certificates
from registry.documents import summary
from registry.issuing import issue_reports
from registry.log.ledger import locked_ledger
from registry.models import CURRENCY, Record, position, status_span
from registry.tasks import mark_outdated
from registry.withdrawal import withdraw_record
from tests.support.clients import OPERATOR, LegacyIssuer
from tests.support.sample_registry import certificate, withdrawn
from tests.support.studies import new_study, verified_token

PATH = "/api/certifications/registry"


def names(api, **query):
    return [result.get("modelName") for result in api.get(PATH, **query)["results"]]


def test_pages_run_newest_first_in_both_directions(demo):
    with time_machine.travel(timezone.now(), tick=False):
        for number in range(5):
            demo.report(modelName=f"m{number}")
    pages = [demo.get(PATH, limit=2, q="m")]
    demo.report(modelName="m5")
    while pages[-1]["next"]:
        assert pages[-1]["next"].startswith(f"http://127.0.0.1:8000{PATH}?")
        pages.append(demo.get(pages[-1]["next"]))
    assert [[r["modelName"] for r in page["results"]] for page in pages] == [["m4", "m3"], ["m2", "m1"], ["m0"]]
    assert pages[0]["previous"] is None
    assert demo.get(pages[2]["previous"]) == pages[1]
    assert demo.get(pages[1]["previous"])["results"] == pages[0]["results"]


def test_search_finds_part_of_either_name_in_any_case(demo):
    demo.report(modelName="Größe-7B", operator=OPERATOR | {"name": "서울 연구소"})
    demo.report(modelName="100%_sure", operator=OPERATOR | {"name": "ÉCOLE Lab"})
    for query, found in {
        "GRÖSSE": "Größe-7B",
        "연구": "Größe-7B",
        "７b": "Größe-7B",
        "école": "100%_sure",
        "%": "100%_sure",
        "_": "100%_sure",
    }.items():
        assert names(demo, q=query) == [found]
    assert names(demo, q="7B école") == names(demo, q="' OR 1=1 --") == []
    assert len(names(demo, q=" ", pack="", status="")) == 2


def test_names_that_fold_to_thousands_of_characters_are_stored_and_found(demo):
    rng, ligatures = random.Random(1), [chr(point) for point in range(0x3300, 0x3358)] + ["ﷺ"]
    model, operator = ("".join(rng.choices(ligatures, k=length)) for length in (120, 160))
    demo.report(modelName=model, operator=OPERATOR | {"name": operator})
    assert names(demo, q=model) == names(demo, q=operator) == names(demo, q=operator[5:20]) == [model]


def test_each_filter_and_status_is_right_whether_or_not_the_task_ran(demo):
    issuer, now = LegacyIssuer(), timezone.now()
    kinds = {
        "valid": {},
        "expired": {"expiresAt": "2026-09-01T00:00:00Z"},
        "revoked": {"status": "revoked", "packId": "other"},
    }
    certificates = [
        issuer.certificate(f"AIO-C0-{name.upper()}", modelName=name, **more) for name, more in kinds.items()
    ]
    demo.report(modelName="outdated")
    withdraw_record(demo.report(modelName="withdrawn")["certId"], "A mistake.", "test")
    with time_machine.travel(now + timedelta(days=185)):
        demo.report(modelName="current")
        import_certificates(certificates, issuer.keys, "test")
        for marked in (0, 3):
            assert Record.objects.filter(marked_outdated=True).count() == marked
            assert all(result["effectiveStatus"] == result["modelName"] for result in demo.get(PATH)["results"])
            for status in ("current", "outdated", "withdrawn", *kinds):
                assert names(demo, status=status) == [status]
            mark_outdated()
        assert mark_outdated() == "Marked 0 records outdated."
    assert (
        names(demo, documentType="score-report")
        == names(demo, trustLevel="Anonymous")
        == ["current", "withdrawn", "outdated"]
    )
    assert names(demo)[3:] == names(demo, documentType="certificate") == ["revoked", "expired", "valid"]
    assert (names(demo, pack="other"), names(demo, trustLevel="registered")) == (["revoked"], [])


@pytest.mark.parametrize(
    "query",
    [{"limit": 0}, {"limit": "x"}, {"cursor": "b" + "9" * 19}, {"status": "passed"}, {"q": "\x00"}, {"q": "x" * 161}],
)
def test_a_bad_filter_is_named(api, query):
    assert [detail["field"] for detail in api.get(PATH, 400, **query)["details"]] == list(query)


def test_a_page_holds_25_and_at_most_100(api):
    issuer = LegacyIssuer()
    import_certificates([issuer.certificate(f"AIO-C0-{n}") for n in range(101)], issuer.keys, "test")
    assert (len(names(api)), len(names(api, limit=5000))) == (25, 100)


def test_exports_stream_every_match_and_keep_names_as_text(demo, monkeypatch):
    monkeypatch.setattr("registry.api.exports.CHUNK", 2)
    models = ["=1+1", "@sum", "x;=cmd()", 'a,"b" 한글', "plain"]
    reports = [demo.report(modelName=name) for name in models]
    response = demo.client.get(f"{PATH}.csv")
    assert response.streaming
    rows = list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    assert [row["modelName"] for row in rows] == ["plain", 'a,"b" 한글', "x;'=cmd()", "'@sum", "'=1+1"]
    assert (rows[0]["operator"], rows[0]["gateBScore"], rows[0]["effectiveStatus"]) == ("Example Lab", "1", "current")
    lines = [json.loads(line) for line in demo.client.get(f"{PATH}.jsonl").getvalue().splitlines()]
    assert lines == reports[::-1]
    assert signature_fault(lines[0], read_key_document(demo.get("/.well-known/aio-cert-key.json"))) is None
    assert len(demo.client.get(f"{PATH}.jsonl", {"q": "="}).getvalue().splitlines()) == 2
    demo.get(f"{PATH}.csv", 400, status="passed")


def test_errors_under_api_are_json_and_reads_allow_any_origin(api):
    for path in ("/api/nothing", f"{PATH}/", "/api/certifications/AIO-S0-00000000", "/api/certifications/%00"):
        assert api.get(path, 404)["error"] == "not_found"
    refused = api.post(PATH, {})
    assert (refused.status_code, refused.json()["error"]) == (405, "method_not_allowed")
    assert api.client.get(PATH)["Access-Control-Allow-Origin"] == "*"
    assert "Access-Control-Allow-Origin" not in api.client.get("/api/me/certifications")


@given(st.datetimes(datetime(2027, 1, 1), datetime(2029, 1, 1)), st.integers(-7 * 86400, 7 * 86400))
@example(datetime(2027, 8, 31, 11), 0)
@example(datetime(2027, 2, 28, 23), 3 * 86400)
@example(datetime(2027, 3, 31, 23), 3 * 3600)
def test_no_report_lies_outside_the_span_of_its_status(issued, seconds):
    issued = issued.replace(tzinfo=UTC)
    now = issued + CURRENCY + timedelta(seconds=seconds)
    low, high = status_span("outdated" if seconds >= 0 else "current", now)
    assert low < position(issued, 5) < high


@pytest.mark.parametrize("few", [1, 128])
def test_paging_through_a_search_gives_what_a_plain_scan_gives(demo, monkeypatch, few):
    monkeypatch.setattr("registry.search.by_name.FEW_NAMES", few)
    rng, measured = random.Random(1), demo.report(modelName="-", operator=OPERATOR | {"name": "-"})
    measured = {key: value for key, value in measured.items() if not key.startswith(("signature", "certId"))}
    long = "서울대학교 인공지능 연구소"
    models = (["old-a", "old-b", f"{long} a"], ["aa", "ab", "bb", "17", f"{long} b", long[:7]])
    reports = [
        {
            "modelName": rng.choice(models[number > 20]),
            "operator": {"name": rng.choice([f"{rng.randrange(30)}", f"old {number}"][: 1 + (number < 30)])},
            "packId": rng.choice(["p", "p", "q"]),
        }
        for number in range(90)
    ]
    with locked_ledger() as ledger:
        ids = [record.cert_id for record in issue_reports(ledger, [measured | report for report in reports])]
    withdraw_record(ids[7], "Abuse.", "test", hide=True)
    for text, pack in product(("a", "old", "-b", "17", "2", "z", "소", long, f"{long} b"), ("", "q")):
        pages = [demo.get(PATH, q=text, pack=pack, limit=7)]
        while pages[-1]["next"]:
            pages.append(demo.get(pages[-1]["next"]))
            assert demo.get(pages[-1]["previous"])["results"] == pages[-2]["results"]
        expected = [
            cert_id
            for cert_id, report in zip(ids, reports, strict=True)
            if cert_id != ids[7] and pack in report["packId"]
            if text in report["modelName"] or text in report["operator"]["name"]
        ]
        assert [result["certId"] for page in pages for result in page["results"]] == expected[::-1]


def test_a_list_gives_each_kind_of_record_the_summary_of_its_whole_signed_form(demo):
    demo.report(token=verified_token())
    new_study(demo)
    certificate()
    withdrawn(demo.report())
    withdrawn(demo.report(), hide=True)
    whole = [summary(record, timezone.now()) for record in Record.objects.order_by("-pk")]
    assert (demo.get("/api/certifications/registry")["results"], len(whole)) == (whole, 5)
