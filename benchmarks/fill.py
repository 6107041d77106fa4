"""Fills an empty registry with synthetic reports, signed and logged so that it passes an audit."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import orjson
from django.db import connection
from django.utils import timezone

from aioq.formats.canonical import timestamp
from aioq.formats.records import signature_fault
from aioq_common.prepared import columns
from benchmarks.synthetic import BUSY_OPERATOR, RARE_PACK, names
from evaluation.attempts.start import start_attempt
from evaluation.attempts.submission import submit
from evaluation.models import Attempt
from itembank import starter
from itembank.files.importing import import_sources, read_sources
from operators.models import User
from registry.issuing import CROCKFORD, logged_record, store
from registry.log.ledger import locked_ledger
from registry.models import CURRENCY
from registry.tasks import mark_outdated
from registry.withdrawal import withdraw_record

PACK_SHARES = {"eu-ai-act": 90, "nist-ai-rmf": 9.9, RARE_PACK: 0.1}
SPAN = timedelta(days=730)
BATCH = 5000


def _real_report(pack_id: str, user: User) -> dict[str, Any]:
    """Publishes the starter pack under this id, and measures with it."""

    def renamed(document: dict[str, Any] | None) -> dict[str, Any] | None:
        text = orjson.dumps(document).decode().replace('"eu-ai-act"', f'"{pack_id}"')
        return orjson.loads(text.replace('"starter-', f'"{pack_id}-'))

    sources = [source._replace(document=renamed(source.document)) for source in read_sources([starter.FOLDER])]
    import_sources(sources, "benchmark", publish=True)
    who = {"modelName": "m", "modelVersion": "1", "operator": {"name": "o", "email": user.email}, "packId": pack_id}
    paper = start_attempt(who, user)
    result: Any = submit({"attemptId": paper["attemptId"], "answers": [{"itemId": "none", "response": None}]})
    return orjson.loads(result["verification"]["canonicalPayload"])


def _reports(patterns: list[dict[str, Any]], count: int) -> Iterator[tuple[dict[str, Any], datetime]]:
    rng, now = random.Random(1), timezone.now()
    for number, (model, operator) in enumerate(names(rng, count)):
        issued, scrambled = now - SPAN * (1 - number / count), number * 0x9E3779B97F % 2**40
        gate_a, gate_b = (rng.randrange(1000, 9999) / 10**4 for _ in "ab")
        own = {
            "certId": "AIO-S0-" + "".join(CROCKFORD[scrambled >> shift & 31] for shift in range(0, 40, 5)),
            "modelName": model,
            "operator": {"name": operator, "url": None},
            "trustLevel": "registered" if rng.random() < 0.2 else "anonymous",
            "score": gate_a,
            "gateAScore": gate_a,
            "gateBScore": gate_b,
            "issuedAt": timestamp(issued),
            "currentUntil": timestamp(issued + CURRENCY),
        }
        yield rng.choices(patterns, list(PACK_SHARES.values()))[0] | own, issued


def _store(batch: list[tuple[dict[str, Any], datetime]]) -> None:
    with locked_ledger() as ledger:
        records = []
        for report, issued in batch:
            # Canonical for these values, as the check below shows, and quicker than the general way.
            message = orjson.dumps(report, option=orjson.OPT_SORT_KEYS)
            report.update(ledger.signer.signature_fields(message))
            records.append(logged_record(ledger, report, message, issued, issued + CURRENCY))
        assert signature_fault(report, {ledger.signer.public.kid: ledger.signer.public}) is None
        store(ledger, records)
    withdraw_record(records[0].cert_id, "Synthetic.", "benchmark")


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


def fill(count: int) -> None:
    user = User.objects.create_superuser(BUSY_OPERATOR)
    reports = _reports([_real_report(pack_id, user) for pack_id in PACK_SHARES], count)
    while batch := list(islice(reports, BATCH)):
        _store(batch)
    mark_outdated()
    _add_attempts()
    if connection.vendor == "postgresql":
        # What autovacuum would have done by now.
        connection.cursor().execute("VACUUM ANALYZE")
