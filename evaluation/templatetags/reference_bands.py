"""A pack's bands, for its pages. Those belong to the item bank, which knows nothing of references."""

from typing import Any

from django import template

from aioq_common.models import Event
from evaluation.references.revisions import CHANGE, current_entries, panel_of, ranges

register = template.Library()


@register.simple_tag
def bands_of(pack_id: str) -> dict[str, Any] | None:
    entry = current_entries().get(pack_id)
    return {"ranges": ranges(entry), "reports": panel_of(entry)["unadapted"]} if entry else None


@register.simple_tag
def last_change_of_bands(pack_id: str) -> Event | None:
    return Event.objects.filter(subject=pack_id, action=CHANGE).order_by("-pk").first()
