"""Accounts and addresses that may not measure."""

from django.db import transaction
from django.db.models import Exists, Q, QuerySet
from django.utils.crypto import salted_hmac

from aioq.errors import Forbidden, Invalid
from aioq_common import events
from aioq_common.links import public_url
from aioq_common.prepared import Parameter, Prepared
from operators.models import Block, User

_BLOCKS = Prepared(
    lambda: Block.objects.filter(
        Q(address=Parameter("address")) | Q(address_hash=Parameter("hash")) | Q(user=Parameter("account"))
    ).values_list("pk")
)


def address_hash(address: str) -> str:
    """Keyed, so that a copy of the database cannot confirm a guess at an erased address."""
    return salted_hmac("blocked address", address.lower(), algorithm="sha256").hexdigest()


def key_fingerprint() -> str:
    return salted_hmac("key of blocks", "", algorithm="sha256").hexdigest()


def erase_addresses(blocks: QuerySet[Block]) -> int:
    addresses = list(blocks.exclude(address=None).values_list("address", flat=True))
    for address in addresses:
        hashed = {"address_hash": address_hash(str(address)), "key_fingerprint": key_fingerprint()}
        Block.objects.filter(address=address).update(address=None, note="", **hashed)
    return len(addresses)


def lapsed_notices() -> list[str]:
    """A block that has its address needs no key. One that has only the hash needs the key that made it."""
    count = Block.objects.filter(address=None).exclude(key_fingerprint=key_fingerprint()).count()
    notice = (
        f"Erased blocks that have lapsed: {count:,}. Their addresses were hashed with another secret key, and can "
        "measure again. Go back to that key, or lift those blocks in the admin."
    )
    return [notice] if count else []


def any_block() -> Exists:
    """For a query that runs anyway, so that a registry with no blocks never looks for one."""
    return Exists(Block.objects.all())


def is_blocked(address: str, account_id: int | None) -> bool:
    return bool(_BLOCKS(address=address.lower(), hash=address_hash(address), account=account_id))


def check_not_blocked(address: str, account_id: int | None) -> None:
    if is_blocked(address, account_id):
        raise Forbidden(f"Staff have blocked this account or address from measuring. Ask at {public_url('/contact')}")


@transaction.atomic
def block(address: str, note: str, actor: str) -> Block:
    values = {"user": User.objects.filter(email=address.lower()).first(), "note": note}
    made, new = Block.objects.get_or_create(address=address.lower(), defaults=values)
    if not new or Block.objects.filter(address_hash=address_hash(address)).exists():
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
