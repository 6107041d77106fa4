"""What the admin's first page shows."""

from datetime import timedelta
from typing import Any

from django import template
from django.conf import settings
from django.db.models import Count
from django.utils import timezone

from aioq_common.models import TaskRun
from aioq_site.contact.queue import waiting
from itembank.files.starter_update import update_offered
from itembank.models import BankItem, Epoch, Pack, Status
from itembank.publishing.health import pack_state

register = template.Library()
LATE_AFTER = timedelta(hours=1)
# By the job that they serve, which Django's apps do not follow.
PAGES = {
    "Curating": {
        "Pack": "Start here: import, review and publish.",
        "PackVersion": "Provisions, and the standard that they cite.",
        "Item": "The public items, which every paper holds.",
        "Variant": "The private items: drafts, reserve and pools.",
        "ItemStatistics": "Which items are too easy, too hard or suspect.",
        "Epoch": "What each publication measured with.",
        "ReferenceRevision": "The bands that place a report among other models.",
    },
    "Records and moderation": {
        "Message": "From the contact page and “Report a problem”.",
        "Record": "Signed reports, studies and certificates.",
        "Attempt": "Each paper, and how its answers were read.",
        "Block": "Accounts and addresses that may not measure.",
        "Domain": "Proofs by DNS, and vouching.",
        "MeasuringPolicy": "Who may start a measurement.",
    },
    "The site": {
        "SiteContent": "Also the about, terms and privacy pages.",
        "User": "Give a colleague a role, or erase a person.",
        "Event": "Who changed what, and when.",
    },
}


@register.simple_tag
def waiting_messages() -> int:
    return waiting().count()


@register.simple_tag
def pages_by_job(app_list: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """`app_list` is Django's, and holds only what this member of staff may open."""
    allowed = {model["object_name"]: model for app in app_list for model in app["models"]}
    jobs = {
        job: [allowed[name] | {"purpose": purpose} for name, purpose in pages.items() if name in allowed]
        for job, pages in PAGES.items()
    }
    return {job: pages for job, pages in jobs.items() if pages}


@register.simple_tag
def pack_states() -> list[dict[str, Any]]:
    packs = Pack.objects.select_related("epoch").defer(*(f"epoch__{name}" for name in Epoch.BULKY))
    drafts = dict(BankItem.objects.filter(status=Status.DRAFT).values_list("pack").annotate(Count("pk")).order_by())
    return [
        {"id": pack.pk, "state": pack_state(pack), "drafts": drafts.get(pack.pk), "new_starter": update_offered(pack)}
        for pack in packs
    ]


@register.simple_tag
def task_runs() -> list[dict[str, Any]]:
    """Every scheduled task, also those that never ran."""
    runs, late = TaskRun.objects.in_bulk(), timezone.now() - LATE_AFTER
    names = [str(entry["task"]).rpartition(".")[2] for entry in settings.CELERY_BEAT_SCHEDULE.values()]
    return [
        {
            "name": name.replace("_", " ").capitalize(),
            "run": runs.get(name),
            "late": name in runs and runs[name].finished_at < late,
        }
        for name in names
    ]
