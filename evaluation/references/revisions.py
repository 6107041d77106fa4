"""The reference file: its revisions, and which entries may be in it."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Annotated, Any

from django.db import transaction
from django.utils import timezone
from pydantic import Field, model_validator

from aioq.errors import Invalid, NotFound
from aioq.formats.bank_files import Open, parse
from aioq.formats.canonical import Document, sha256_hex, timestamp
from aioq.scoring.bands import pack_entry
from aioq_common import events
from evaluation.models import ReferenceRevision
from itembank.locks import lock_packs
from itembank.models import PER_PROVISION, Epoch
from registry.log.ledger import locked_ledger

EMPTY = json.dumps({"id": "tier0-v2", "methodologyVersion": "v2-draft", "packs": []}, indent=2)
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


def _revise(change: Callable[[dict[str, Any]], dict[str, Any]], actor: str, detail: str) -> None:
    with locked_ledger():
        current = json.loads(reference_body())
        if (revised := change(current)) != current:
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
    entries, skipped = {}, {}
    for entry in document["packs"]:
        epoch = epochs.get(entry["packId"])
        if reason := _why_not(entry, epoch, same_bank):
            skipped[entry["packId"]] = reason
        elif epoch:
            bank = {"poolSnapshotSha256": epoch.snapshot_sha256, "gateASha256": epoch.gate_a_sha256}
            credit = {key: document[key] for key in ("license", "attribution") if key in document}
            entries[epoch.pack_id] = credit | entry | {"conditions": entry["conditions"] | bank}

    def merged(current: dict[str, Any]) -> dict[str, Any]:
        packs = {entry["packId"]: entry for entry in current["packs"]} | entries
        margin = {"margin": document["margin"]} if document.get("margin") and (entries or not ids) else {}
        return current | margin | {"packs": [packs[pack_id] for pack_id in sorted(packs)]}

    _revise(merged, actor, f"Published: {', '.join(entries)}")
    return list(entries), skipped


def drop_stale_entry(epoch: Epoch, **kwargs: Any) -> None:
    """Takes a pack's entry out of the file when its bank has moved on."""

    def without(current: dict[str, Any]) -> dict[str, Any]:
        entry = pack_entry(current, epoch.pack_id)
        if entry is None or not (any(_differences(entry, epoch)) or _third_is_gone(entry, epoch)):
            return current
        return current | {"packs": [other for other in current["packs"] if other is not entry]}

    _revise(without, "registry", f"Dropped {epoch.pack_id}: {epoch} is no longer the bank that it describes.")


def _third_is_gone(entry: Document, epoch: Epoch) -> bool:
    measured = epoch.pack.epochs.filter(snapshot_sha256=entry["conditions"]["poolSnapshotSha256"])
    then = measured[0].pool_ids()
    return 3 * len(then - epoch.pool_ids()) >= len(then) > 0
