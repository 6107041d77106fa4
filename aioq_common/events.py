"""The record of who changed what."""

from collections.abc import Iterable

from aioq_common.models import Event
from aioq_common.prepared import insert_many


def record(actor: str, action: str, subjects: Iterable[str], detail: str = "") -> None:
    insert_many([Event(actor=actor, action=action, subject=s, detail=detail) for s in subjects])
