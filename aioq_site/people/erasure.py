"""Erasing a person: the account, the address everywhere, and the names on unsubmitted attempts."""

import re
import secrets
from collections import Counter
from urllib.parse import quote_plus

from allauth.account.models import EmailAddress
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.core.validators import validate_email
from django.db import connection, transaction
from django.db.models import Model, Q
from django.utils.html import escape
from django.utils.translation import gettext

from aioq.errors import Invalid
from aioq_common import events
from aioq_common.free_space import empty_write_ahead_log
from aioq_common.models import Event, SentForm
from aioq_site.models import Message
from evaluation.attempts.erasure import erase_from_attempts
from evaluation.models import Attempt
from itembank.models import Comment
from operators.blocks import erase_addresses
from operators.models import Block, User

# No longer than any address, so that the text still fits its column.
ERASED = "[…]"
ACTION = "erase person"
# Texts that stay, with the address taken out.
MENTIONS: dict[type[Model], tuple[str, ...]] = {
    Event: ("actor", "subject", "detail"),
    Message: ("text",),
    Block: ("note",),
    Comment: ("text",),
}


@transaction.atomic
def erase_person(address: str, actor: str) -> Counter[str]:
    """Takes any address, with or without an account. Returns how many rows of each kind held it."""
    address = _checked(address)
    user = _locked_account(address)
    account_id, found = user.pk if user else None, Counter[str]()
    # First, since the actor may be the person.
    events.record(actor, ACTION, [f"Account {account_id}" if user else "An address"])
    addresses = [address, *(_earlier_addresses(user) if user else ())]
    for each in addresses:
        found["attempts"] += erase_from_attempts(each, account_id if each == address else None)
        found["messages"] += Message.objects.filter(email=each).delete()[0]
        found["blocks"] += erase_addresses(Block.objects.filter(address=each))
        found["changes of address"] += EmailAddress.objects.filter(email=each).exclude(user=account_id).delete()[0]
        found["mentions"] += _erase_mentions(each)
    found["sessions"] = _end_sessions(addresses, account_id)
    if user:
        erase_addresses(user.blocks.all())
        user.delete()
        found["account"] = 1
    transaction.on_commit(empty_write_ahead_log, robust=True)
    return +found


def in_words(found: Counter[str]) -> str:
    if not found:
        return "That address is stored nowhere, so nothing was erased."
    counts = ", ".join(f"{kind} ({count:,})" for kind, count in sorted(found.items()))
    return f"Erased: {counts}. Signed records stay."


def _checked(address: str) -> str:
    try:
        validate_email(address := address.strip().lower())
    except ValidationError as error:
        raise Invalid("That is not an e-mail address, so nothing was erased.") from error
    return address


def _locked_account(address: str) -> User | None:
    # With the superusers, or the last two could each close their account at the same moment.
    users = list(User.objects.filter(Q(email=address) | Q(is_superuser=True)).select_for_update().order_by("pk"))
    user = next((user for user in users if user.email == address), None)
    if [each for each in users if each.is_superuser and each.is_active and each.is_staff] == [user]:
        raise Invalid(gettext("This is the only superuser, so nothing was erased. Make another one first."))
    return user


def _earlier_addresses(user: User) -> set[str]:
    """Those under which it measured or was blocked, unless another account has confirmed one since."""
    used = set(Attempt.objects.filter(user=user).values_list("email", flat=True).distinct())
    used = {*used, *filter(None, user.blocks.values_list("address", flat=True))} - {"", user.email}
    return used - set(EmailAddress.objects.filter(email__in=used, verified=True).values_list("email", flat=True))


def _whole(address: str) -> re.Pattern[str]:
    """Not as part of a longer address, which is somebody else's."""
    # Not \w, since Korean puts a particle straight after the address.
    return re.compile(rf"(?<![a-z0-9_+-])(?<![a-z0-9][.']){re.escape(address)}(?![.-]?[a-z0-9])", re.IGNORECASE)


def _holding(column: str, text: str) -> Q:
    # SQLite's LIKE knows the case of ASCII letters only.
    return Q(**{f"{column}__icontains": text} if text.isascii() else {f"{column}__iregex": re.escape(text)})


def _erase_mentions(address: str) -> int:
    pattern, count = _whole(address), 0
    for model, columns in MENTIONS.items():
        rows = model._default_manager.filter(Q(*(_holding(column, address) for column in columns), _connector=Q.OR))
        for row in list(rows.values("pk", *columns)):
            texts = {column: pattern.sub(ERASED, row[column]) for column in columns}
            if row | texts != row:
                # A message's fingerprint is a hash of its text.
                texts |= {"fingerprint": secrets.token_hex(32)} if model is Message else {}
                count += model._default_manager.filter(pk=row["pk"]).update(**texts)
    forms = _holding("message_html", escape(address)) | _holding("location", quote_plus(address))
    return count + SentForm.objects.filter(forms | _holding("location", address)).delete()[0]


def _end_sessions(addresses: list[str], account_id: int | None) -> int:
    """Also those in which a sign-up or a change of address waits. They are compressed, so each has to be read."""
    patterns, ended = list(map(_whole, addresses)), []
    for session in Session.objects.iterator():
        data = session.get_decoded()
        # One that no longer decodes is of no use, and could still be read.
        if not data or data.get(SESSION_KEY) == str(account_id) or any(p.search(str(data)) for p in patterns):
            ended.append(session.pk)
    return sum(Session.objects.filter(pk=key).delete()[0] for key in ended)


@transaction.atomic
def skip_erased_account_numbers() -> None:
    """A restore numbers on from the last account that exists. A new one must not inherit an erased one's records."""
    subjects = Event.objects.filter(action=ACTION, subject__startswith="Account ").values_list("subject", flat=True)
    last = max((int(subject.split()[1]) for subject in subjects), default=0)
    if last and not User.objects.filter(pk__gte=last).exists():
        placeholder = User.objects.create(pk=last)
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), [User]):
                cursor.execute(statement)
        placeholder.delete()
