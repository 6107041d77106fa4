"""An account's domains: adding, choosing and removing them, and staff's vouching."""

from django.db import transaction
from django.utils.translation import gettext as _

from aioq.errors import Invalid, NotFound
from aioq_common import events
from operators.domains.names import normal_domain
from operators.models import Domain, User
from operators.policy import verified_domain

MAX_DOMAINS = 20


def lock_account(user_id: int) -> None:
    """Every change to an account's domains takes this lock first."""
    User.objects.select_for_update(no_key=True).filter(pk=user_id).first()


def own_domain(user: User, name: str) -> Domain:
    if not name.isprintable() or (domain := user.domains.filter(name=name).first()) is None:
        raise NotFound(_("That domain is not in your account. It may have been removed."))
    return domain


def record_event(actor: str, action: str, domain: Domain) -> None:
    # The account's number, so that the event holds no address to erase.
    events.record(actor, action, [domain.name], f"Account {domain.user_id}")


@transaction.atomic
def add_domain(user: User, text: str) -> Domain:
    """Adding a domain again keeps its token."""
    name = normal_domain(text)
    lock_account(user.pk)
    if user.domains.exclude(name=name).count() >= MAX_DOMAINS:
        raise Invalid(_("You already have %(count)s domains. Remove one first.") % {"count": MAX_DOMAINS})
    return user.domains.get_or_create(name=name)[0]


@transaction.atomic
def remove_domain(user: User, name: str) -> None:
    lock_account(user.pk)
    own_domain(user, name).delete()


@transaction.atomic
def choose_domain(user: User, name: str) -> None:
    lock_account(user.pk)
    if not (domain := own_domain(user, name)).verified:
        raise Invalid(_("%(name)s is not verified, so measurements cannot name it.") % {"name": name})
    user.domains.update(chosen=False)
    user.domains.filter(pk=domain.pk).update(chosen=True)


def choose_if_none(domain: Domain) -> None:
    """For a domain that was just verified. Nothing else changes the choice, since a signed domain is there for good."""
    if not verified_domain(domain.user):
        choose_domain(domain.user, domain.name)


@transaction.atomic
def vouch(user: User, text: str, actor: str) -> str:
    """Returns what happened, in words."""
    name = normal_domain(text)
    lock_account(user.pk)
    domain = user.domains.get_or_create(name=name)[0]
    if domain.vouched:
        return f"Staff already vouch for {name}. {_naming(user)}"
    user.domains.filter(pk=domain.pk).update(vouched=True)
    choose_if_none(domain)
    record_event(actor, "vouch", domain)
    return f"Vouched for {name}. {_naming(user)}"


@transaction.atomic
def stop_vouching(user: User, text: str, actor: str) -> str:
    name = normal_domain(text)
    lock_account(user.pk)
    if not user.domains.filter(name=name, vouched=True).update(vouched=False):
        raise Invalid(f"Staff do not vouch for {name} on this account.")
    record_event(actor, "stop vouching", domain := user.domains.get(name=name))
    proof = " Its DNS proof still holds." if domain.proven else ""
    return f"Staff no longer vouch for {name}.{proof} {_naming(user)}"


def _naming(user: User) -> str:
    name = verified_domain(user)
    return f"The account's new measurements {f'name {name}' if name else 'are unverified'}."
