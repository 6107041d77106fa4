"""The reference file: its revisions, and which entries may be in it."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext
from pydantic import Field, model_validator

from aioq.errors import Invalid, NotFound
from aioq.formats.bank_files import Open, parse
from aioq.formats.canonical import Document, sha256_hex, timestamp
from aioq.scoring.bands import GATES
from aioq_common import events
from evaluation.models import ReferenceRevision
from itembank.locks import lock_pack, lock_packs
from itembank.models import PER_PROVISION, Epoch
from registry.log.ledger import locked_ledger
from registry.models import Record

EMPTY = json.dumps({"id": "tier0-v2", "methodologyVersion": "v2-draft", "packs": []}, indent=2)
ARMS = ("unadapted", "adapted")
# The event on a pack whose entry was published, replaced or taken out.
CHANGE = "change bands"
Share = Annotated[float, Field(ge=0, le=1, strict=True)]


class _Arm(Open):
    min: Share
    max: Share

    @model_validator(mode="after")
    def _ordered(self) -> "_Arm":
        if self.min > self.max:
            raise ValueError("min is above max")
        return self


class _Gate(Open):
    unadapted: _Arm
    meanDelta: Annotated[float, Field(strict=True)] | None = None


class _Gates(Open):
    gateA: _Gate
    gateB: _Gate


class _Noise(Open):
    predictedSE: Share


class _Entry(Open):
    packId: str
    packVersion: str
    conditions: dict[str, Any]
    gates: _Gates
    drawNoise: _Noise


class _Margin(Open):
    gateAFloor: Share = 0
    empiricalUpperBound: Share = 0
    source: str = ""


class _Panel(Open):
    unadapted: list[str]
    adapted: list[str] = []


class _File(Open):
    packs: list[_Entry]
    margin: _Margin | None = None


def reference_body(sha256: str | None = None) -> str:
    """The file's text: the current revision, or the one with that hash."""
    bodies = ReferenceRevision.objects.values_list("body", flat=True)
    if sha256 is None:
        return bodies.order_by("-pk").first() or EMPTY
    if sha256 == sha256_hex(EMPTY.encode()):
        return EMPTY
    if body := bodies.filter(sha256=sha256).first():
        return body
    raise NotFound("The reference file has no revision with that hash.")


@lru_cache(maxsize=8)
def reference_at(sha256: str) -> Document:
    """The revision that an attempt recorded. A blank hash is the empty file."""
    return json.loads(reference_body(sha256) if sha256 else EMPTY)


def current_entries() -> dict[str, Document]:
    return {entry["packId"]: entry for entry in json.loads(reference_body())["packs"]}


def ranges(entry: Document) -> str:
    ends = [f"{entry['gates'][gate]['unadapted'][end]:g}" for gate in GATES for end in ("min", "max")]
    return gettext("Gate A {0} to {1}, Gate B {2} to {3}").format(*ends)


def panel_of(entry: Document) -> dict[str, list[str]]:
    """The ids of its reports, by arm. An uploaded entry may name none, or use the key for something else."""
    reports, problems = parse(_Panel, entry.get("reports"))
    return {arm: getattr(reports, arm) if reports and not problems else [] for arm in ARMS}


def withdrawn_from(entry: Document) -> list[str]:
    ids = [cert_id for arm in panel_of(entry).values() for cert_id in arm]
    return sorted(Record.objects.filter(cert_id__in=ids, withdrawal__isnull=False).values_list("cert_id", flat=True))


def lock_reference() -> None:
    """Until the transaction ends, nobody else revises the file or withdraws a record. Lock any packs first."""
    with locked_ledger():
        pass


def _revise(entries: Mapping[str, Document | None], actor: str, detail: str, **other_keys: Any) -> None:
    """Puts entries in their packs' places. None takes a pack's entry out."""
    with locked_ledger():
        current = json.loads(reference_body())
        packs = {entry["packId"]: entry for entry in current["packs"]} | {**entries}
        revised = current | other_keys | {"packs": [packs[pack_id] for pack_id in sorted(packs) if packs[pack_id]]}
        if revised != current:
            # The number makes every revision's bytes differ, even if an earlier state comes back.
            stamp = {"generatedAt": timestamp(timezone.now()), "revision": current.get("revision", 0) + 1}
            body = json.dumps(revised | stamp, ensure_ascii=False, indent=2)
            revision = ReferenceRevision.objects.create(sha256=sha256_hex(body.encode()), body=body)
            events.record(actor, "revise reference", [revision.sha256], detail)


def _differences(entry: Document, epoch: Epoch) -> Iterator[str]:
    conditions = entry["conditions"]
    if entry["packVersion"] != epoch.version.version:
        yield f"pack version {entry['packVersion']}, not {epoch.version.version}"
    if conditions.get("gateASha256", epoch.gate_a_sha256) != epoch.gate_a_sha256:
        yield "other Gate A items"
    if conditions.get("gateBItemCount") != (count := PER_PROVISION * len(epoch.tested_provisions)):
        yield f"{conditions.get('gateBItemCount')} Gate B items a paper, not {count}"
    if conditions.get("layerWeights") != epoch.layer_weights:
        yield f"layer weights {conditions.get('layerWeights')}, not {epoch.layer_weights}"


def _why_not(entry: Document, epoch: Epoch | None, same_bank: bool) -> str | None:
    if epoch is None:
        return "this deployment has not published that pack"
    if differences := list(_differences(entry, epoch)):
        return "it was measured with " + "; ".join(differences)
    if withdrawn := withdrawn_from(entry):
        return f"its panel holds withdrawn reports: {', '.join(withdrawn)}"
    snapshot = entry["conditions"].get("poolSnapshotSha256")
    if snapshot is None:
        return None if same_bank else "it names no pool; if you hold that very bank, say so with --same-bank"
    return None if snapshot == epoch.snapshot_sha256 else "it was measured on another pool"


@transaction.atomic
def publish_reference(document: Any, actor: str, *, same_bank: bool = False) -> tuple[list[str], dict[str, str]]:
    """Adds the entries that fit their packs' newest epochs. Returns their packs, and why each other was skipped."""
    _, problems = parse(_File, document)
    if problems:
        raise Invalid("This is not a reference file. Nothing was published.", problems)
    ids = [entry["packId"] for entry in document["packs"]]
    if len(set(ids)) < len(ids):
        raise Invalid("The file has two entries for one pack. Nothing was published.")
    epochs = {pk: pack.epoch for pk, pack in lock_packs(ids).items()}
    lock_reference()
    entries, skipped = {}, {}
    for entry in document["packs"]:
        epoch = epochs.get(entry["packId"])
        if reason := _why_not(entry, epoch, same_bank):
            skipped[entry["packId"]] = reason
        elif epoch:
            bank = {"poolSnapshotSha256": epoch.snapshot_sha256, "gateASha256": epoch.gate_a_sha256}
            credit = {key: document[key] for key in ("license", "attribution") if key in document}
            entries[epoch.pack_id] = credit | entry | {"conditions": entry["conditions"] | bank}
    margin = {"margin": document["margin"]} if document.get("margin") and (entries or not ids) else {}
    before = current_entries()
    _revise(entries, actor, f"Published: {', '.join(entries)}", **margin)
    events.record(actor, CHANGE, [id_ for id_ in entries if entries[id_] != before.get(id_)], "Published new bands.")
    return list(entries), skipped


def replace_entry(pack_id: str, entry: Document | None, actor: str, why: str) -> None:
    _revise({pack_id: entry}, actor, why)
    events.record(actor, CHANGE, [pack_id], why)


@transaction.atomic
def remove_reference(pack_id: str, actor: str) -> str:
    pack = lock_pack(pack_id)
    lock_reference()
    if pack.pk not in current_entries():
        raise Invalid(f"{pack} has no reference bands.")
    replace_entry(pack.pk, None, actor, said := f"Removed the reference bands of {pack}.")
    return said


def drop_stale_entry(epoch: Epoch, **kwargs: Any) -> str | None:
    """Takes a pack's entry out of the file when its bank has moved on, and says so. The log is locked."""
    if (entry := current_entries().get(epoch.pack_id)) is None:
        return None
    if differences := "; ".join(_differences(entry, epoch)):
        why = f"they were measured with {differences}"
    elif _third_is_gone(entry, epoch):
        why = "a third of the pool that they were measured on is gone"
    else:
        return None
    said = f"With {epoch}, the pack loses its reference bands: {why}. Reports get no band until you build new ones."
    replace_entry(epoch.pack_id, None, "registry", said)
    return said


def _third_is_gone(entry: Document, epoch: Epoch) -> bool:
    measured = epoch.pack.epochs.filter(snapshot_sha256=entry["conditions"]["poolSnapshotSha256"])
    then = measured[0].pool_ids()
    return 3 * len(then - epoch.pool_ids()) >= len(then) > 0
