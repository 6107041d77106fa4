from itembank.models.epochs import Epoch, PoolMember
from itembank.models.items import BankItem, Gate, GateASlot, Item, PilotFlag, Placement, Status, Variant, new_salt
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
from itembank.models.reviews import BlindAnswer, Comment, PilotAnswer

__all__ = [
    "DEFAULT_SCOPE",
    "PER_PROVISION",
    "BankItem",
    "BlindAnswer",
    "Comment",
    "Epoch",
    "Gate",
    "GateASlot",
    "Item",
    "Pack",
    "PackVersion",
    "PilotAnswer",
    "PilotFlag",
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
