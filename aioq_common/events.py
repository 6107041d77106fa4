"""The record of who changed what."""

from collections.abc import Iterable

from aioq_common.models import Event


def record(actor: str, action: str, subjects: Iterable[str], detail: str = "") -> None:
    Event.objects.bulk_create(Event(actor=actor, action=action, subject=s, detail=detail) for s in subjects)
