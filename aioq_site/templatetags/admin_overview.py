"""What the admin's first page shows."""

from datetime import timedelta
from typing import Any

from django import template
from django.conf import settings
from django.utils import timezone

from aioq_common.models import TaskRun
from aioq_site.contact.queue import waiting
from itembank.models import Epoch, Pack
from itembank.publishing.health import pack_state

register = template.Library()
LATE_AFTER = timedelta(hours=1)


@register.simple_tag
def waiting_messages() -> int:
    return waiting().count()


@register.simple_tag
def pack_states() -> list[tuple[str, str]]:
    packs = Pack.objects.select_related("epoch").defer(*(f"epoch__{name}" for name in Epoch.BULKY))
    return [(pack.pk, pack_state(pack)) for pack in packs]


@register.simple_tag
def task_runs() -> list[dict[str, Any]]:
    """Every scheduled task, also those that never ran."""
    runs, late = TaskRun.objects.in_bulk(), timezone.now() - LATE_AFTER
    names = [str(entry["task"]).rpartition(".")[2] for entry in settings.CELERY_BEAT_SCHEDULE.values()]
    return [
        {"name": name, "run": runs.get(name), "late": name in runs and runs[name].finished_at < late} for name in names
    ]
