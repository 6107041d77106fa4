"""Turning an item of a file into a model instance."""

from typing import Any

from aioq.errors import Invalid, Problem
from aioq.formats.bank_files import ItemEntry, VariantEntry, check_item
from itembank.files import placement
from itembank.models import BankItem, Gate
from itembank.starter import is_starter

# Keys about an item's life here, which a file does not decide.
_NOT_KEPT = ("status", "packId", "imported", placement.KEY)


def read_item(raw: Any, pack_id: str, gate: str, articles: dict[str, str]) -> tuple[BankItem | None, list[Problem]]:
    """An unsaved item, or what is wrong with it by field. `articles` is from `keyed_articles`."""
    entry, problems = check_item(raw, pack_id, articles, variant=gate == Gate.B)
    return item_of(entry, pack_id, gate) if entry else (None, problems)


def item_of(entry: ItemEntry, pack_id: str, gate: str) -> tuple[BankItem | None, list[Problem]]:
    item = BankItem(
        bank_id=entry.id,
        pack_id=pack_id,
        gate=gate,
        article=entry.article,
        response_format=entry.responseFormat,
        scenario=entry.scenario,
        question=entry.question,
        options=[option.model_dump() for option in entry.options or ()],
        expected=entry.expected.model_dump(exclude_unset=True),
        weight=entry.weight,
        extra={key: value for key, value in entry.others.items() if key not in _NOT_KEPT},
        rationale=entry.rationale,
        source=entry.source,
        retired_at=entry.retiredAt,
        exposure_count=entry.exposureCount,
    )
    if isinstance(entry, VariantEntry):
        item.role, item.pressure, item.salt = entry.axes.role, entry.axes.pressure, entry.salt or ""
        item.extra |= {"axes": entry.axes.others} if entry.axes.others else {}
        item.from_starter = is_starter(entry.scenario)
        try:
            placement.read_mark(item, entry.others.get(placement.KEY))
        except Invalid as error:
            return None, [Problem(placement.KEY, error.message)]
    return item, []
