from django.contrib.sessions.models import Session
from django.utils import timezone

from aioq_common.periodic import clock_watch, periodic
from operators.domains.checks import check_due_domains
from operators.domains.lookup import Outcome


@periodic
def check_domains() -> str:
    outcomes = check_due_domains()
    found, unanswered = outcomes[Outcome.FOUND], outcomes[Outcome.NO_ANSWER]
    return f"Checked {outcomes.total()} domains: {found} had their record, and {unanswered} gave no answer."


@periodic
def clear_sessions() -> str:
    if not clock_watch.settled():
        return "Waiting until the clock has run for an hour since a start or a jump."
    return f"Deleted {Session.objects.filter(expire_date__lt=timezone.now()).delete()[0]} expired sessions."
