"""Accounts and addresses that may not measure."""

from django.db import transaction
from django.db.models import Exists, Q

from aioq.errors import Forbidden, Invalid
from aioq.formats.canonical import sha256_hex
from aioq_common import events
from aioq_common.links import public_url
from aioq_common.prepared import Parameter, Prepared
from operators.models import Block, User

_BLOCKS = Prepared(
    lambda: Block.objects.filter(Q(sha256=Parameter("sha256")) | Q(user=Parameter("account"))).values_list("pk")
)


def address_hash(address: str) -> str:
    """Not keyed, or a new secret key would lift every block."""
    return sha256_hex(f"blocked {address.lower()}".encode())


def any_block() -> Exists:
    """For a query that runs anyway, so that a registry with no blocks never looks for one."""
    return Exists(Block.objects.all())


def is_blocked(address: str, account_id: int | None) -> bool:
    return bool(_BLOCKS(sha256=address_hash(address), account=account_id))


def check_not_blocked(address: str, account_id: int | None) -> None:
    if is_blocked(address, account_id):
        raise Forbidden(f"Staff have blocked this account or address from measuring. Ask at {public_url('/contact')}")


@transaction.atomic
def block(address: str, note: str, actor: str) -> Block:
    values = {"address": address.lower(), "user": User.objects.filter(email=address.lower()).first(), "note": note}
    made, new = Block.objects.get_or_create(sha256=address_hash(address), defaults=values)
    if not new:
        raise Invalid("That address is blocked already.")
    _record(actor, "block", made)
    return made


@transaction.atomic
def lift(made: Block, actor: str) -> None:
    _record(actor, "lift block", made)
    made.delete()


def _record(actor: str, action: str, made: Block) -> None:
    # Curators read events, and may not see operators' addresses.
    events.record(actor, action, [str(made)], f"Account {made.user_id}" if made.user_id else "")
