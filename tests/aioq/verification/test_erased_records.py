import pytest
from django.core.management import CommandError
from django.db import DatabaseError, transaction

from aioq_common.models import Event
from evaluation.models import Submission
from evaluation.tasks import update_statistics
from registry.certificates import import_certificates
from registry.erasure import RECORD_ERASURE
from registry.models import Leaf, Record, Suffix
from registry.withdrawal import withdraw_record
from tests.aioq.verification.registry_actions import SERVER, history
from tests.support import studies
from tests.support.clients import OPERATOR, LegacyIssuer, command
from tests.support.staff import RECORDS
from tests.support.traces import tables_holding

PERSON = {"name": "Quixote Lab", "url": "https://quixote.example", "email": "quixote@example.org"}
MODEL = {"modelName": "quixote-model", "modelVersion": "quixote-1"}


def report(api):
    paper = api.start(studies.verified_token(domain="lab.example"), operator=PERSON, contact=PERSON["email"], **MODEL)
    answers = [{"itemId": "quixote-id", "response": "a"}, {"itemId": "open-0", "response": "Quixote says b"}]
    return api.submit(paper, answers, registrationId="quixote-7").json()["scoreReport"]


def study(api):
    return studies.new_study(api, operator=PERSON, arms=[MODEL, MODEL | {"modelName": "quixote-second"}])


def certificate(api):
    issuer = LegacyIssuer()
    signed = issuer.certificate("AIO-C0-ERASED", operator={"name": PERSON["name"]}, **MODEL)
    import_certificates([signed], issuer.keys, "test")
    return signed


@pytest.mark.parametrize("before", [None, {}, {"hide": True}], ids=["listed", "withdrawn", "hidden"])
@pytest.mark.parametrize("make", [report, study, certificate])
def test_no_table_keeps_an_erased_record_and_the_audit_holds(demo, aioq, superuser, tmp_path, make, before):
    audit = ("audit", "--server", SERVER, "--state", tmp_path / "state.json", "--json")
    history(demo)
    suffixes = Suffix.objects.count()
    record = Record.objects.get(cert_id=make(demo)["certId"])
    update_statistics()
    if before is not None:
        withdraw_record(record.cert_id, "A mistake.", "test", **before)
    assert aioq(*audit).json["holds"]
    assert tables_holding("quixote") >= {"registry_record", "registry_name", "registry_suffix"}

    assert "hidden and erased" in command("withdraw_record", record.cert_id, "--erase", "--reason", "Personal data.")
    assert tables_holding("quixote") == tables_holding(record.signature) == set()
    assert Suffix.objects.count() == suffixes
    served = demo.get(f"/api/certifications/{record}")
    assert (served["sha256"], served["withdrawal"]["reason"]) == (
        record.sha256,
        "A mistake." if before else "Personal data.",
    )
    assert aioq(*audit).json["holds"]
    update_statistics()
    pages = ["/", "/registry", f"/registry/{record}", "/registry/feed.atom", "/api/certifications/registry.csv"]
    pages += [f"/api/certifications/{record}/badge.svg", RECORDS, f"{RECORDS}{record.pk}/change/"]
    pages += [f"/admin/evaluation/attempt/{key}/change/" for key in Submission.objects.values_list("pk", flat=True)]
    assert [page for page in pages if superuser.client.get(page).status_code != 200] == []
    with pytest.raises(CommandError, match="already erased"):
        command("withdraw_record", record.cert_id, "--erase")


def test_a_name_that_another_record_has_is_still_found_and_can_come_back(demo):
    def found():
        return [row["certId"] for row in demo.get("/api/certifications/registry", q="example quixote")["results"]]

    first, second = (demo.report(operator=OPERATOR, **MODEL)["certId"] for _ in range(2))
    withdraw_record(first, "Personal data.", "test", erase=True)
    assert (found(), "registry_suffix" in tables_holding("quixote")) == ([second], True)
    withdraw_record(second, "Personal data.", "test", erase=True)
    third = demo.report(**MODEL)["certId"]
    assert (found(), "registry_suffix" in tables_holding("quixote")) == ([third], True)


def test_importing_again_does_not_bring_a_certificate_back(api):
    issuer = LegacyIssuer()
    files = [issuer.certificate(**MODEL)], issuer.keys, "test"
    import_certificates(*files)
    withdraw_record(files[0][0]["certId"], "Personal data.", "test", erase=True)
    assert (import_certificates(*files), tables_holding("quixote")) == (0, set())


def test_erasing_needs_a_reason_until_the_record_is_hidden(demo):
    cert_id = demo.report()["certId"]
    with pytest.raises(CommandError, match="reason"):
        command("withdraw_record", cert_id, "--erase")
    withdraw_record(cert_id, "Abuse.", "test", hide=True)
    leaves = Leaf.objects.count()
    command("withdraw_record", cert_id, "--erase")
    assert (Leaf.objects.count(), Event.objects.latest("pk").action) == (leaves, "erase record")


def test_the_database_allows_the_whole_erasure_of_a_hidden_record_and_nothing_else(demo):
    def refused(rows, **changes):
        with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic():
            rows.update(**changes)

    record, rows = Record.objects.get(cert_id=demo.report()["certId"]), Record.objects.all()
    erasure = {**RECORD_ERASURE.blanks, "erased_sha256": record.sha256}
    refused(rows, **erasure)
    withdraw_record(record.cert_id, "A mistake.", "test")
    refused(rows, **erasure)
    withdraw_record(record.cert_id, "Abuse.", "test", hide=True)
    for column in [column for column, blank in erasure.items() if getattr(record, column) != blank]:
        refused(rows, **{other: value for other, value in erasure.items() if other != column})
    for change in ({"erased_sha256": "0" * 64}, {"erased_sha256": ""}, {"payload": "{}"}, {"cert_id": "X"}):
        refused(rows, **erasure | change)
    refused(Submission.objects, answers="[]")
    refused(Submission.objects, registration_id="forged")
    assert rows.update(**erasure) == 1
    refused(rows, payload=record.payload, erased_sha256=None)
    refused(Submission.objects, answers="[[1]]")
