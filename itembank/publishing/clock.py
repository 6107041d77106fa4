"""A bank change is dated for good, and its date starts an embargo. So a clock that is behind may make none."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import cast

from django.dispatch import Signal
from django.utils import timezone

from aioq.errors import Invalid
from aioq.formats.canonical import moment, timestamp
from aioq.formats.periods import CLOCK_SKEW
from itembank.models import Pack
from registry.models import Leaf

# Sent with `epoch` and `after`. A receiver returns the time of an attempt on that epoch that began later, or None.
find_later_attempt = Signal()


def check_clock(pack: Pack) -> None:
    now = timezone.now()
    for what, time in _stored_times(pack, now + CLOCK_SKEW):
        if time and time > now + CLOCK_SKEW:
            raise Invalid(
                f"{pack} was not changed: the clock says {timestamp(now)}, but {what} is dated {timestamp(time)}. "
                "Put the clock right. If it is right, and was wrong before, run publish_epoch or retire_items once "
                "with --trust-clock."
            )


def _stored_times(pack: Pack, limit: datetime) -> Iterator[tuple[str, datetime | None]]:
    """Only the newest of each kind, so that one trusted change puts a date from a fast clock behind it."""
    if leaf := Leaf.objects.order_by("index").last():
        yield "the log's last entry", moment(json.loads(leaf.body)["loggedAt"])
    if pack.epoch:
        yield f"epoch {pack.epoch.number}", pack.epoch.created_at
        for _, time in find_later_attempt.send(Pack, epoch=pack.epoch, after=limit):
            yield "an attempt", cast(datetime | None, time)
