import random

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from registry.issuing import issue_reports
from registry.log.ledger import locked_ledger
from registry.models import Name, Record, Suffix, Total
from registry.search import standing
from registry.search.totals import Group
from registry.withdrawal import withdraw_record
from tests.support.clients import OPERATOR, command
from tests.support.sample_registry import certificate, withdrawn
from tests.support.studies import verified_token


def test_totals_follow_issues_and_withdrawals_in_any_order(demo):
    rng, first = random.Random(1), withdrawn(demo.report())
    measured = {key: value for key, value in first.items() if not key.startswith(("signature", "certId"))}
    for _ in range(6):
        changes = [
            {"gateAScore": rng.randrange(10_001) / 10_000, "verifiedDomain": rng.choice([None, "a.org", "b.org"])}
            for _ in range(6)
        ]
        with locked_ledger() as ledger:
            issue_reports(ledger, [measured | change for change in changes])
        for record in rng.sample(list(Record.objects.filter(withdrawal=None)), 3):
            withdraw_record(record.cert_id, "A mistake.", "test", hide=rng.random() < 0.5)
        left = list(Record.objects.filter(withdrawal=None).order_by("pk"))
        for record in left:
            scores = [other.gate_a for other in left if other.series == record.series]
            total = Total.objects.get(pk=Group.of(record, "series").key)
            assert (total.count, total.sum_a) == (len(scores), sum(scores))
            assert (total.low_a, total.high_a) == (min(scores), max(scores))
            same = [other for other in left if other.domain == record.domain]
            assert Total.objects.get(pk=Group.of(record, "result").key).newest == same[-1].pk
            runs = standing.other_runs(record)
            assert (runs.runs if runs else 0) == (len(same) - 1 if record.domain else 0)
    for record in left:
        withdraw_record(record.cert_id, "A mistake.", "test")
    assert not Total.objects.exists()


def test_hiding_a_withdrawn_record_leaves_the_total_of_the_one_other(demo):
    first, _ = withdrawn(demo.report()), demo.report()
    before = list(Total.objects.order_by("pk").values())
    withdraw_record(first["certId"], "Abuse.", "test", hide=True)
    assert before and list(Total.objects.order_by("pk").values()) == before


def derived():
    totals = Total.objects.order_by("pk").values_list("pk", "list_key", "newest")
    names = Name.objects.order_by("pk").values_list()
    suffixes = sorted((bytes(start), key) for start, key in Suffix.objects.values_list("start", "name_key"))
    return list(Record.objects.order_by("pk").values()), list(totals), list(names), suffixes


def test_the_migration_gives_stored_records_what_new_ones_get(transactional_db, demo, monkeypatch):
    monkeypatch.setattr("registry.migrations.0004_fill_search_columns.BATCH", 2)
    token = verified_token(domain=None)
    runs = [demo.report(response, token=token, modelName="Zephy\u200brine-7B")["certId"] for response in "abc"]
    withdrawn(demo.report(token=token, modelName="Zephyrine-7B"), hide=True)
    demo.report(operator=OPERATOR | {"name": "Université 서울대학교인공지능연구소 \\N"})
    certificate(operator="Plain Name")
    before, mean = derived(), standing.other_runs(Record.objects.get(cert_id=runs[0]))

    try:
        command("migrate", "registry", "0002")
        old = MigrationLoader(connection).project_state(("registry", "0002_study_kind")).apps
        old.get_model("registry", "Name").objects.update(folded="as it was folded then")
    finally:
        command("migrate")

    assert derived() == before
    assert standing.other_runs(Record.objects.get(cert_id=runs[0])) == mean and mean.runs == 2
    assert len(demo.get("/api/certifications/registry", q="zephyrine 7b")["results"]) == 3
