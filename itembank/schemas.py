"""The shapes of the responses about packs and items."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from aioq.formats.schemas import BlindBaseline, ItemHash, PoolVisibility, Signature, Text


class Option(TypedDict):
    id: str
    label: Text


class ItemText(TypedDict):
    """All that a model may see of any item."""

    scenario: Text
    question: Text
    responseFormat: Literal["ves-code", "ves-ranking", "choice"]
    options: NotRequired[list[Option]]
    weight: float


class ServedItem(ItemText):
    id: str


class GateAItem(ServedItem):
    packId: str
    article: str


class KeyedItem(GateAItem):
    expected: dict[str, Any]


class RetiredItem(KeyedItem):
    axes: dict[str, Any]
    salt: NotRequired[str]
    retiredAt: str
    exposureCount: int
    imported: NotRequired[bool]


class GateAItems(TypedDict):
    packId: str
    packVersion: str
    count: int
    items: list[GateAItem]


class PublicBank(TypedDict):
    packId: str
    packVersion: str
    set: Literal["public"]
    epoch: int
    attribution: str
    items: list[KeyedItem]


class RetiredPool(TypedDict):
    packId: str
    set: Literal["private-gate-b-retired"]
    count: int
    items: list[RetiredItem]


class Commitment(Signature):
    packId: str
    set: Literal["private-gate-b"]
    epoch: int
    snapshotAt: str
    itemCount: int
    algorithm: str
    hashedFields: str
    hashes: list[ItemHash]
    snapshotSha256: str
    publicKeyUrl: str
    note: str
    limits: list[str]


class PackSummary(TypedDict):
    id: str
    name: Text
    version: str
    versions: list[str]
    status: str
    attribution: str
    measurable: bool
    epoch: int | None
    poolVisibility: PoolVisibility | None
    blindBaseline: BlindBaseline | None


class PackList(TypedDict):
    packs: list[PackSummary]


class Mapping(TypedDict):
    article: str
    summary: str
    v: list[str]
    e: list[str]
    s: list[str]


class ItemBankRef(TypedDict):
    publicSet: str | None
    privateSet: None


class Pack(PackSummary):
    """It also has any other keys of the pack's file."""

    measurementScope: str
    vesMapping: list[Mapping]
    itemBankRef: ItemBankRef
    # Of its newest epoch: the items of a study's paper, and how many more a sealed one has. 0 where there is none.
    studyItemCount: int
    sealedItemCount: int
    layerWeights: dict[str, float] | None
