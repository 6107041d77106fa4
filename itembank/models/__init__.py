from itembank.models.epochs import Epoch, PoolMember
from itembank.models.items import BankItem, Gate, GateASlot, Item, Placement, Status, Variant, new_salt
from itembank.models.packs import (
    DEFAULT_SCOPE,
    PER_PROVISION,
    Pack,
    PackVersion,
    Provision,
    current_among,
    in_english,
    validate_sealed_pool_size,
)

__all__ = [
    "DEFAULT_SCOPE",
    "PER_PROVISION",
    "BankItem",
    "Epoch",
    "Gate",
    "GateASlot",
    "Item",
    "Pack",
    "PackVersion",
    "Placement",
    "PoolMember",
    "Provision",
    "Status",
    "Variant",
    "current_among",
    "in_english",
    "new_salt",
    "validate_sealed_pool_size",
]
