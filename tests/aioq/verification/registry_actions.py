"""Things that a registry does, honestly or not."""

import json
from datetime import timedelta

import time_machine
from django.utils import timezone

from aioq.formats.canonical import jcs
from aioq.formats.merkle import Frontier
from aioq.formats.records import signed_fields
from aioq.formats.signatures import KEY_DOCUMENT_PATH
from evaluation.models import Submission
from evaluation.references.revisions import publish_reference
from itembank.models import Pack
from itembank.publishing.retirement import retire_items
from registry.certificates import import_certificates
from registry.issuing import issue_reports
from registry.log.ledger import locked_ledger, read_ledger
from registry.models import Leaf, LogHead, Record
from registry.withdrawal import withdraw_record
from tests.support.clients import LegacyIssuer

SERVER = "http://registry.test"


def later(**time):
    return time_machine.travel(timezone.now() + timedelta(**time))


def save(path, document):
    path.write_text(json.dumps(document))
    return path


def saved_keys(api, folder):
    return save(folder / "keys.json", api.get(KEY_DOCUMENT_PATH))


def certificate(cert_id="AIO-C0-7Q2M4X9A", **changes):
    issuer = LegacyIssuer()
    signed = issuer.certificate(cert_id, **changes)
    import_certificates([signed], issuer.keys, "test")
    return signed


def reference():
    epoch = Pack.objects.get().epoch
    gate = {"unadapted": {"min": 0.3, "max": 0.6}}
    entry = {
        "packId": epoch.pack_id,
        "packVersion": "1.0",
        "conditions": {"gateBItemCount": 6, "layerWeights": epoch.layer_weights},
        "gates": {"gateA": gate | {"meanDelta": 0.2}, "gateB": gate | {"meanDelta": 0.01}},
        "drawNoise": {"predictedSE": 0.05},
    }
    assert publish_reference({"packs": [entry]}, "test", same_bank=True)[0]


def history(api):
    """One of everything, by name."""
    records = {"plain": api.report("b"), "certificate": certificate()}
    reference()
    records |= {name: api.report() for name in ("banded", "withdrawn", "hidden")}
    ids = {name: record["certId"] for name, record in records.items()}
    withdraw_record(ids["withdrawn"], "Wrong model name.", "test")
    withdraw_record(ids["hidden"], "Wrong model name.", "test")
    withdraw_record(ids["hidden"], "Personal data.", "test", hide=True)
    retire_items(["secret-001"], "Leaked.", "test")
    return ids


def issue_like(report, **changes):
    """Signs and logs a report that no submission earned. A dict is merged into the one that it replaces."""
    fields = {key: value for key, value in signed_fields(report).items() if key != "certId"}
    for key, value in changes.items():
        fields[key] = fields[key] | value if isinstance(value, dict) else value
    with locked_ledger() as ledger:
        return issue_reports(ledger, [fields])[0].cert_id


def alter(cert_id, *, sign, **changes):
    record = Record.objects.get(cert_id=cert_id)
    message = jcs(json.loads(record.payload) | changes)
    signature = read_ledger().signer.signature_fields(message)["signature"] if sign else record.signature
    Record.objects.filter(pk=record.pk).update(payload=message.decode(), signature=signature)
    return Record.objects.get(pk=record.pk)


def rewrite_log(edit):
    """Replaces the log with a well-formed one, of the leaves that `edit` makes from the present ones."""
    leaves = edit([json.loads(leaf.body) for leaf in Leaf.objects.order_by("index")])
    Leaf.objects.all().delete()
    tree = Frontier()
    for index, leaf in enumerate(leaves):
        Leaf.objects.create(
            index=index,
            kind=leaf["kind"],
            subject=leaf["id"],
            body=jcs(leaf).decode(),
            subtrees=b"".join(tree.append(jcs(leaf))),
        )
    LogHead.objects.update(size=tree.size, peaks=b"".join(tree.peaks))


def erase(cert_id):
    """Removes every trace of a record."""
    Submission.objects.filter(record__cert_id=cert_id).delete()
    Record.objects.filter(cert_id=cert_id).delete()
    rewrite_log(lambda leaves: [leaf for leaf in leaves if leaf["id"] != cert_id])
