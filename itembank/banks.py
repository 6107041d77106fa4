"""Epochs in the form that serving and scoring need. They never change, so each process keeps them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from aioq.canonical import Document
from aioq.errors import NotFound
from aioq.scoring import Key
from itembank.models import PACK_ID, Epoch, Pack

DEFAULT_PACK = "eu-ai-act"
NO_BANK = "That pack has no published item bank here. /api/standards-packs lists the packs."


@dataclass(frozen=True, slots=True)
class Question:
    bank_id: str
    article: str
    served: Document
    key: Key


@dataclass(frozen=True, eq=False)
class Bank:
    epoch: Epoch
    gate_a: dict[str, Question]
    pool: dict[str, Question]


def served_form(item: Document, *, public: bool) -> Document:
    """All that a model may see of an item. A variant's id is added for each attempt, as a handle."""
    served = {key: item[key] for key in ("id", "packId", "article")} if public else {}
    served |= {key: item[key] for key in ("scenario", "question", "responseFormat")}
    if "options" in item:
        served["options"] = [{"id": option["id"], "label": option["label"]} for option in item["options"]]
    return served | {"weight": item["weight"]}


@lru_cache(maxsize=32)
def load_bank(epoch_id: UUID) -> Bank:
    def questions(items: list[Document], public: bool) -> dict[str, Question]:
        return {
            item["id"]: Question(item["id"], item["article"], served_form(item, public=public), Key.from_item(item))
            for item in items
        }

    epoch = Epoch.objects.select_related("version").get(pk=epoch_id)
    return Bank(epoch, questions(epoch.gate_a, True), questions(epoch.pool, False))


def pack_key(pack_id: str) -> str:
    """A pack id as it is stored. What cannot be one matches nothing."""
    pack_id = pack_id.strip().lower()
    return pack_id if re.fullmatch(PACK_ID, pack_id) else ""


def find_bank(pack_id: str, number: int | None = None) -> Bank:
    """A pack's newest epoch, or the one with that number."""
    if number is None:
        epoch_id = Pack.objects.filter(pk=pack_key(pack_id)).values_list("epoch", flat=True).first()
    else:
        epoch_id = Epoch.objects.filter(pack=pack_key(pack_id), number=number).values_list("pk", flat=True).first()
    if epoch_id is None:
        raise NotFound(NO_BANK if number is None else "That pack has no such epoch.")
    return load_bank(epoch_id)
