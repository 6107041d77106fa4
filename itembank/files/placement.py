"""A variant's pool as a file states it, so that no export and import turns a sealed one open, or an open one sealed."""

from aioq.errors import Invalid
from itembank.models import BankItem, Gate, Placement
from itembank.publishing.reserve import UNPLACED

KEY = "aioqPlacement"
UNUSED, STARTER = "unused", "starter"
MARKS = (*Placement.values, UNUSED, STARTER)
# For a variant with a salt and no mark, as 0.1.0 exported them, until `settle_placement` has seen it.
_UNKNOWN = "unknown"


def mark_of(item: BankItem) -> str:
    if item.gate != Gate.B or item.placement == _UNKNOWN:
        return ""
    # A correction in the starter pool has no starter scenario to be known by.
    return STARTER if item.from_starter and item.frozen else item.placement or UNUSED


def read_mark(variant: BankItem, given: object) -> None:
    mark = "" if given is None else str(given).strip().lower()
    if mark and mark not in MARKS:
        raise Invalid(f"must be one of {', '.join(MARKS)}")
    variant.from_starter |= mark == STARTER
    if mark:
        variant.placement = {STARTER: Placement.OPEN, UNUSED: UNPLACED}.get(mark, mark)
    elif variant.salt:
        variant.placement = _UNKNOWN


def settle_placement(old: BankItem | None, new: BankItem) -> None:
    """What may have been served in the open stays open. Otherwise what either side has sealed stays sealed."""
    marks = {new.placement, old.placement if old else UNPLACED}
    if Placement.OPEN in marks or (_UNKNOWN in marks and not old):
        new.placement = Placement.OPEN
    else:
        new.placement = Placement.SEALED if Placement.SEALED in marks else UNPLACED
