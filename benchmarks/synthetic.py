"""Fills the registry that the environment names with signed, logged, synthetic reports.

python -m benchmarks.synthetic COUNT
"""

import random
import sys
from collections.abc import Iterator
from datetime import timedelta
from itertools import accumulate, product

import django
import orjson

FAMILIES = (
    "llama qwen mistral gemma phi deepseek granite olmo falcon yi command nemotron exaone solar hermes aya mixtral "
    "glm smollm jamba dbrx starcoder internlm baichuan minicpm"
)
PLACES = (
    "Alder Basalt Cobalt Delta Ember Fjord Garnet Harbor Indigo Juniper Kestrel Lumen Meridian Nimbus Orchard Pioneer "
    "Quartz Ridge Summit Tundra Umber Vertex Willow Xenon Yarrow Zenith 서울 München Århus Kyoto"
)
FIELDS = "Health Credit Transit Energy Legal Retail Civic Marine Talent Campus Claims Vision Signal Data Safety Policy"
KINDS = "Labs AI Systems Research GmbH Ltd Institute University Analytics Group"
# What to search for, by what it finds.
SEARCHES = {
    "many": "llama",
    "many operators": "institute",
    "few": "zephyrine",
    "none": "nosuchname",
    "only old": "vicuna",
    "only old, many names": "heritage",
    "2 characters, many": "ph",
    "2 characters, few": "zq",
}
RARE_PACK = "oecd-ai-principles"
BUSY_OPERATOR = "busy@example.org"
SPAN = timedelta(days=730)
BATCH = 5000


def _skewed(rng: random.Random, names: list[str]) -> Iterator[str]:
    """Zipf's law: the nth name is 1/n as common as the first."""
    rng.shuffle(names)
    weights = list(accumulate(1 / rank for rank in range(1, len(names) + 1)))
    while True:
        yield from rng.choices(names, cum_weights=weights, k=BATCH)


def names(rng: random.Random, count: int) -> Iterator[tuple[str, str]]:
    """A model and an operator for each report, oldest first."""
    shapes = product(
        FAMILIES.split(),
        ["2", "3", "3.1", "4"],
        ["1b", "3b", "8b", "14b", "32b", "70b"],
        ["", "-instruct", "-chat", "-awq", "-gguf"],
    )
    models = _skewed(rng, [f"{family}-{version}-{size}{suffix}" for family, version, size, suffix in shapes])
    firms = product(PLACES.split(), FIELDS.split(), KINDS.split(), ["", " Europe", " Asia", " North"])
    operators = _skewed(rng, [f"{place} {field} {kind}{region}" for place, field, kind, region in firms])
    for number, model, operator in zip(range(count), models, operators, strict=False):
        if number % (count // 10) == count // 20:
            model = "zephyrine-zq-7b"
        elif number < count // 10 and rng.random() < 0.2:
            model = "vicuna-13b"
        elif number < count // 10 and rng.random() < 0.1:
            operator = f"Heritage Trust {rng.randrange(1000)}"
        yield model, operator


def fill(count: int) -> None:
    from django.db import connection
    from django.utils import timezone

    from aioq.canonical import timestamp
    from aioq.records import signature_fault
    from evaluation.attempts import start_attempt
    from evaluation.models import Attempt
    from evaluation.submission import submit
    from itembank.importing import load_starter
    from operators.models import User
    from registry.issuing import CROCKFORD, logged_record, store
    from registry.ledger import locked_ledger
    from registry.models import CURRENCY, Name, Record
    from registry.prepared import columns
    from registry.tasks import mark_outdated
    from registry.withdrawal import withdraw_record

    load_starter()
    user, rng, now = User.objects.create_superuser(BUSY_OPERATOR), random.Random(1), timezone.now()
    paper = start_attempt({"modelName": "m", "modelVersion": "1", "operator": {"name": "o", "email": user.email}}, user)
    answers = [{"itemId": item["id"], "response": "b"} for item in paper["gateA"]["items"]]
    pattern = orjson.loads(
        submit({"attemptId": paper["attemptId"], "answers": answers})["verification"]["canonicalPayload"]
    )
    pairs, withdrawn = names(rng, count), []
    for start in range(0, count, BATCH):
        with locked_ledger() as ledger:
            signer, records = ledger.signer, []
            new_names: dict[int, Name] = {}
            for number, (model, operator) in zip(range(start, min(start + BATCH, count)), pairs, strict=False):
                issued = now - SPAN * (1 - number / count)
                until, scrambled, score = (
                    issued + CURRENCY,
                    number * 0x9E3779B97F % 2**40,
                    rng.randrange(1000, 9999) / 10**4,
                )
                report = pattern | {
                    "certId": "AIO-S0-" + "".join(CROCKFORD[scrambled >> shift & 31] for shift in range(0, 40, 5)),
                    "modelName": model,
                    "operator": {"name": operator, "url": None},
                    "packId": rng.choices(["eu-ai-act", "nist-ai-rmf", RARE_PACK], [90, 9.9, 0.1])[0],
                    "trustLevel": "registered" if rng.random() < 0.2 else "anonymous",
                    "score": score,
                    "gateAScore": score,
                    "gateBScore": rng.randrange(1000, 9999) / 10**4,
                    "issuedAt": timestamp(issued),
                    "currentUntil": timestamp(until),
                }
                # Canonical for these values, as the check below shows, and far quicker than the general way.
                message = orjson.dumps(report, option=orjson.OPT_SORT_KEYS)
                report |= signer.signature_fields(message)
                record, its_names = logged_record(ledger, report, message, issued, until)
                records.append(record)
                new_names |= {name.pk: name for name in its_names}
            assert signature_fault(report, {signer.public.kid: signer.public}) is None
            store(records, list(new_names.values()))
        withdrawn.append(records[0].cert_id)
    for cert_id in withdrawn:
        withdraw_record(cert_id, "Synthetic.", "benchmark")
    mark_outdated()

    # An attempt and a submission for each record, copied from the real one. One operator has a tenth of them.
    first = Attempt.objects.get()
    copied = ", ".join(name for name in columns(Attempt) if name not in ("id", "token", "user_id", "tallied", "closed"))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO evaluation_attempt (id, token, user_id, tallied, closed, {copied}) "
            f"SELECT 1 + row_number() OVER (ORDER BY r.id), r.cert_id, "
            f"CASE WHEN r.id %% 10 = 0 THEN user_id END, true, true, {copied} "
            "FROM evaluation_attempt, (SELECT id, cert_id FROM registry_record WHERE id <> %s) r",
            [first.submission.record_id],
        )
        cursor.execute(
            "INSERT INTO evaluation_submission (attempt_id, record_id, answers, remarks, registration_id, counted) "
            "SELECT a.id, r.id, '[]', '{}', '', true "
            "FROM evaluation_attempt a JOIN registry_record r ON r.cert_id = a.token"
        )
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval('evaluation_attempt_id_seq', %s)", [count + 1])
            # What autovacuum would have done by now.
            cursor.execute("VACUUM ANALYZE")
    assert Record.objects.count() == count + 1


if __name__ == "__main__":
    django.setup()
    fill(int(sys.argv[1]))
