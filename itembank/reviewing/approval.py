"""Moving drafts to the reserve, and who may."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from aioq.errors import Invalid, Problem
from aioq_common import events
from itembank.locks import locked_items
from itembank.models import BankItem, Status
from operators.models import User

OWN_DRAFT = "You count as its author, and its pack needs someone else to approve it."


class Approval(NamedTuple):
    approved: int
    # Drafts with no known author, which now wait for a second person.
    adopted: int


def account_of(actor: str) -> User | None:
    """None for a command or a task. Authors are kept as accounts, since an address can change."""
    return User.objects.filter(email=actor).first()


def barred_for(user: User | None) -> Q:
    """The items that this person may not approve."""
    return Q(pack__second_approver=True) & (Q(author=user) if user else Q())


def is_barred(item: BankItem, user: User) -> bool:
    return BankItem.objects.filter(barred_for(user), pk=item.pk).exists()


@transaction.atomic
def approve_items(bank_ids: Collection[str], actor: str) -> Approval:
    """Approves those that are drafts."""
    drafts, user = locked_items(bank_ids).filter(status=Status.DRAFT), account_of(actor)
    if barred := drafts.filter(barred_for(user)).values_list("bank_id", flat=True):
        why = OWN_DRAFT if user else "Its pack needs it approved in the admin."
        raise Invalid("Nothing was approved.", [Problem(bank_id, why) for bank_id in barred])
    # Whoever imported these on the command line may be the one who approves them, so it takes two people.
    unowned = Q(pack__second_approver=True, author=None)
    events.record(actor, "approve", drafts.exclude(unowned).values_list("bank_id", flat=True))
    approved = drafts.exclude(unowned).update(status=Status.APPROVED)
    events.record(actor, "approve first", drafts.filter(unowned).values_list("bank_id", flat=True))
    return Approval(approved, drafts.filter(unowned).update(author=user))
