"""Epochs in the form that serving and scoring need. They never change, so each process keeps them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from uuid import UUID
from weakref import WeakValueDictionary

from aioq.errors import NotFound
from aioq.formats.bank_files import PACK_ID
from aioq.formats.canonical import Document
from aioq.scoring.points import Key
from aioq_common.prepared import Prepared
from itembank import schemas
from itembank.models import Epoch, Pack

DEFAULT_PACK = "eu-ai-act"
DEFAULT_PACK_HELP = f"Defaults to {DEFAULT_PACK}, or where that cannot be measured, to the only pack that can."
NO_BANK = "That pack has no published item bank here. Name one of those at /api/standards-packs."
_PUBLISHED = Prepared(lambda: Pack.objects.filter(epoch__isnull=False).values_list("pk", "epoch__measurable"))


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Question:
    bank_id: str
    article: str
    served: schemas.ItemText
    key: Key


# By pool member, so that the epochs in memory share the variants that they have in common.
_shared_variants: WeakValueDictionary[UUID, Question] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Bank:
    # Its `replaced_at` and `closed` may be stale.
    epoch: Epoch
    gate_a: dict[str, Question]
    _variants: dict[str, Question] = field(default_factory=dict)

    def variants(self, bank_ids: Sequence[str]) -> list[Question]:
        """A pool may hold thousands, so each is loaded when a paper first needs it."""
        if missing := [bank_id for bank_id in bank_ids if bank_id not in self._variants]:
            for pk, document in self.epoch.members.filter(bank_id__in=missing).values_list("pk", "document"):
                self._variants[document["id"]] = _shared_variants.setdefault(pk, _question(document))
        return [self._variants[bank_id] for bank_id in bank_ids]

    @cached_property
    def served_gate_a(self) -> list[schemas.GateAItem]:
        pack = self.epoch.pack_id
        return [{"id": q.bank_id, "packId": pack, "article": q.article, **q.served} for q in self.gate_a.values()]


def served_form(item: Document) -> schemas.ItemText:
    """A variant gets no id here, since each attempt serves it under a handle of its own."""
    served: schemas.ItemText = {
        "scenario": item["scenario"],
        "question": item["question"],
        "responseFormat": item["responseFormat"],
        "weight": item["weight"],
    }
    if "options" in item:
        served["options"] = [{"id": option["id"], "label": option["label"]} for option in item["options"]]
    return served


def _question(item: Document) -> Question:
    return Question(item["id"], item["article"], served_form(item), Key.from_item(item))


@lru_cache(maxsize=32)
def load_bank(epoch_id: UUID) -> Bank:
    epoch = Epoch.objects.select_related("version").get(pk=epoch_id)
    return Bank(epoch, {item["id"]: _question(item) for item in epoch.gate_a})


def pack_key(pack_id: str) -> str:
    """A pack id as it is stored. What cannot be one matches nothing."""
    pack_id = pack_id.strip().lower()
    return pack_id if re.fullmatch(PACK_ID, pack_id) else ""


def default_pack() -> str:
    """`DEFAULT_PACK`, unless another is the only one that can be measured, or else the only one that is published."""
    published = {row[0]: row[1] for row in _PUBLISHED()}
    packs = [pack for pack, measurable in published.items() if measurable] or list(published)
    return packs[0] if len(packs) == 1 else DEFAULT_PACK


def find_bank(pack_id: str | None) -> Bank:
    """A pack's newest epoch, or that of the default pack."""
    pack_id = pack_id or default_pack()
    if epoch_id := Pack.objects.filter(pk=pack_key(pack_id)).values_list("epoch", flat=True).first():
        return load_bank(epoch_id)
    raise NotFound(NO_BANK)


def find_epoch(pack_id: str, number: int | None) -> Epoch:
    """A pack's newest epoch, or the one with that number. An audit reads every old one, so those are not kept."""
    if number is None:
        return find_bank(pack_id).epoch
    if epoch := Epoch.objects.select_related("version").filter(pack=pack_key(pack_id), number=number).first():
        return epoch
    raise NotFound("That pack has no such epoch.")
