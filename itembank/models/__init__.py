# ruff: noqa: F401
from itembank.models.epochs import Epoch, PoolMember
from itembank.models.items import (
    UNPUBLISHED,
    BankItem,
    Gate,
    GateASlot,
    Item,
    PilotFlag,
    Placement,
    Status,
    Variant,
    new_salt,
)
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
