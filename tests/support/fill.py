"""Fills an empty registry with synthetic reports and studies, signed and logged so that it passes an audit."""

import gc
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import orjson
from django.db import connection
from django.utils import timezone

from aioq.banks.sources import read_sources
from aioq.formats.canonical import jcs, timestamp
from aioq.formats.records import REPORT_PREFIX, STUDY_PREFIX, signature_fault
from aioq.scoring.bands import GATES
from aioq.scoring.statistics import estimate_from
from aioq.scoring.study import SEALED_PLACES, sealed_gap
from aioq_common.prepared import columns
from evaluation.attempts.start import start_attempt
from evaluation.attempts.submission import submit
from evaluation.models import Attempt
from evaluation.studies.start import start_study
from evaluation.studies.submission import submit_study
from itembank import starter
from itembank.files.importing import import_sources
from operators.models import User
from registry.issuing import CROCKFORD, logged_record, store
from registry.log.ledger import locked_ledger
from registry.models import CURRENCY, Record
from registry.tasks import mark_outdated
from registry.withdrawal import withdraw_record
from tests.support.clients import right_answers
from tests.support.studies import study_body
from tests.support.synthetic import BUSY_OPERATOR, RARE_PACK, VERSIONS, domain_of, names

PACK_SHARES = {"eu-ai-act": 90, "nist-ai-rmf": 9.9, RARE_PACK: 0.1}
SPAN = timedelta(days=730)
BATCH = 5000
STUDY_SHARE = 0.05
Signed = dict[str, Any]


def _real_records(pack_id: str, user: User) -> tuple[Signed, Signed]:
    """Publishes the starter pack under this id, and measures with it."""

    def renamed(document: dict[str, Any] | None) -> dict[str, Any] | None:
        text = orjson.dumps(document).decode().replace('"eu-ai-act"', f'"{pack_id}"')
        copy = orjson.loads(text.replace('"starter2-', f'"{pack_id}-'))
        # An import refuses a scenario that copies another.
        for item in copy.get("items", ()) if copy else ():
            item["scenario"] = {
                key: re.sub(r"\w+", rf"\g<0>{pack_id[0]}", each) for key, each in item["scenario"].items()
            }
        return copy

    sources = [source._replace(document=renamed(source.document)) for source in read_sources([starter.FOLDER])]
    import_sources(sources, "benchmark", publish=True)
    model = {"modelName": "m", "modelVersion": "1"}
    who = {"operator": {"name": "o", "email": user.email}, "packId": pack_id}
    # A blank paper would count in no total, and so leave the pages of models and results empty.
    paper = start_attempt(who | model, user)
    report: Any = submit({"attemptId": paper["attemptId"], "answers": right_answers(paper)})
    study: Any = submit_study(study_body(start_study(who | {"arms": [model]}, user), None))
    first, second = (orjson.loads(result["verification"]["canonicalPayload"]) for result in (report, study))
    return first, second


def _arm(rng: random.Random, pattern: Signed, sealed: bool) -> Signed:
    arm = pattern | {
        gate: estimate_from(rng.randrange(1000, 9999) / 10**4, 0.03, pattern[gate]["itemCount"]) for gate in GATES
    }
    if sealed:
        arm["sealed"] = estimate_from(rng.randrange(10, 99) / 100, 0.04, 48, SEALED_PLACES)
        arm["sealedGap"] = sealed_gap(arm["gateB"], arm["sealed"])
    return arm


def _records(patterns: list[tuple[Signed, Signed]], count: int) -> Iterator[tuple[Signed, datetime]]:
    rng, now = random.Random(1), timezone.now()
    for number, (name, operator) in enumerate(names(rng, count)):
        issued, scrambled = now - SPAN * (1 - number / count), number * 0x9E3779B97F % 2**40
        tail = "".join(CROCKFORD[scrambled >> shift & 31] for shift in range(0, 40, 5))
        model = {"modelName": name, "modelVersion": rng.choices(list(VERSIONS), list(VERSIONS.values()))[0]}
        own = {
            "operator": {"name": operator, "url": None},
            "verifiedDomain": (domain := domain_of(operator)),
            "trustLevel": "registered" if rng.random() < 0.2 else "anonymous",
            "issuedAt": timestamp(issued),
            "currentUntil": timestamp(issued + CURRENCY),
        }
        report, study = rng.choices(patterns, list(PACK_SHARES.values()))[0]
        if rng.random() < STUDY_SHARE:
            arm = _arm(rng, study["arms"][0] | model, sealed=bool(domain) and rng.random() < 0.2)
            yield study | own | {"certId": STUDY_PREFIX + tail, "arms": [arm]}, issued
        else:
            gate_a, gate_b = (rng.randrange(1000, 9999) / 10**4 for _ in "ab")
            scores = {"score": gate_a, "gateAScore": gate_a, "gateBScore": gate_b}
            yield report | own | model | scores | {"certId": REPORT_PREFIX + tail}, issued


def _store(batch: list[tuple[Signed, datetime]]) -> str:
    """Returns the first record's id."""
    with locked_ledger() as ledger:
        records = []
        for report, issued in batch:
            # For a report's values this is canonical, as the check below shows, and quicker than the general way.
            message = jcs(report) if "arms" in report else orjson.dumps(report, option=orjson.OPT_SORT_KEYS)
            report.update(ledger.signer.signature_fields(message))
            records.append(logged_record(ledger, report, message, issued, issued + CURRENCY))
        assert signature_fault(report, {ledger.signer.public.kid: ledger.signer.public}) is None
        store(records)
    return records[0].cert_id


def _add_attempts() -> None:
    """One for each record, copied from a real one. One operator has a tenth of them."""
    copied = ", ".join(name for name in columns(Attempt) if name not in ("id", "token", "user_id", "tallied", "closed"))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO evaluation_attempt (token, user_id, tallied, closed, {copied}) "
            f"SELECT r.cert_id, CASE WHEN r.id % 10 = 0 THEN user_id END, true, true, {copied} "
            "FROM (SELECT * FROM evaluation_attempt LIMIT 1) a, (SELECT id, cert_id FROM registry_record) r "
            "WHERE r.id NOT IN (SELECT record_id FROM evaluation_submission) ORDER BY r.id"
        )
        cursor.execute(
            "INSERT INTO evaluation_submission (attempt_id, record_id, answers, remarks, registration_id, counted) "
            "SELECT a.id, r.id, '[]', '{}', '', true "
            "FROM evaluation_attempt a JOIN registry_record r ON r.cert_id = a.token"
        )


@contextmanager
def _in_a_hurry() -> Iterator[None]:
    """Builds the records' indexes once, at the end, and lets SQLite work in memory."""
    if connection.vendor == "sqlite":
        for pragma in ("journal_mode=MEMORY", "synchronous=OFF", "secure_delete=OFF", "cache_size=-1000000"):
            connection.cursor().execute(f"PRAGMA {pragma}")
    with connection.schema_editor() as editor:
        for index in Record._meta.indexes:
            editor.remove_index(Record, index)
    gc.freeze()
    gc.set_threshold(200_000)
    yield
    editor = connection.schema_editor()
    for index in Record._meta.indexes:
        # Outside the editor's block, at whose end SQLite would check every foreign key.
        connection.cursor().execute(str(index.create_sql(Record, editor)))


def fill(count: int) -> None:
    user = User.objects.create_superuser(BUSY_OPERATOR)
    reports = _records([_real_records(pack_id, user) for pack_id in PACK_SHARES], count)
    with _in_a_hurry():
        firsts = [_store(batch) for batch in iter(lambda: list(islice(reports, BATCH)), [])]
    assert not Record.objects.filter(cert_id__in=firsts, series=None).exists()
    for cert_id in firsts:
        withdraw_record(cert_id, "Synthetic.", "benchmark")
    mark_outdated()
    _add_attempts()
    if connection.vendor == "postgresql":
        # What autovacuum would have done by now.
        connection.cursor().execute("VACUUM ANALYZE")
