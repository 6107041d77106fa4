"""The shapes of the responses about attempts."""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from aioq.formats import schemas
from aioq.scoring.points import ItemStatus
from itembank.schemas import GateAItem, ServedItem
from registry.schemas import HiddenRecord, RecordSummary, Verification


class GateAPaper(TypedDict):
    count: int
    items: list[GateAItem]


class GateBPaper(TypedDict):
    count: int
    perProvision: int
    provisions: list[str]
    items: list[ServedItem]


class Attempt(TypedDict):
    attemptId: str
    expiresAt: str
    packId: str
    packVersion: str
    gateA: GateAPaper
    gateB: GateBPaper
    answerFormats: dict[str, str]
    submitTo: str


class ItemResult(TypedDict):
    itemId: str
    weight: float
    conformance: float
    status: ItemStatus
    problem: NotRequired[str]


class GateAItemResult(ItemResult):
    reading: str
    layers: Mapping[str, float]


class GateAResult(TypedDict):
    score: float
    perItem: list[GateAItemResult]


class GateBResult(TypedDict):
    score: float
    perItem: list[ItemResult]


class Remarks(TypedDict):
    ignoredItemIds: list[str]
    notes: list[str]


class Result(Remarks):
    methodologyVersion: str
    trustLevel: schemas.TrustLevel
    score: float


class PracticeResult(Result):
    scored: Literal["gateA"]
    reportedThreshold: float
    atOrAboveReportedThreshold: bool
    perItem: list[GateAItemResult]
    scoreReport: None


class DualGateResult(Result):
    scored: Literal["dual-gate"]
    gateA: GateAResult
    gateB: GateBResult
    diagnostics: schemas.Diagnostics
    scoreReport: schemas.ScoreReport
    verification: Verification
    url: str


class Gone(schemas.Error):
    """A used attempt has `certId`, and as `result` the body of its 201."""

    certId: NotRequired[str]
    result: NotRequired[DualGateResult | HiddenRecord]


class StudyResult(TypedDict):
    """`gateA` has each arm's results for its items. Nothing is given for any single Gate B item."""

    study: schemas.Study
    gateA: list[list[GateAItemResult]]
    verification: Verification
    url: str


class StudyGone(schemas.Error):
    """A submitted study has `certId`, and as `result` the body of its 201."""

    certId: NotRequired[str]
    result: NotRequired[StudyResult | HiddenRecord]


class OwnAttempt(TypedDict):
    attemptId: str
    documentType: Literal["score-report", "study"]
    status: Literal["open", "expired", "submitted"]
    modelName: str
    modelVersion: str
    packId: str
    createdAt: str
    expiresAt: str
    certId: str | None
    report: RecordSummary | HiddenRecord | None


class OwnAttempts(TypedDict):
    results: list[OwnAttempt]
    next: str | None


class SelfDescription(TypedDict):
    endpoint: str
    method: str
    description: str
    body: dict[str, Any]
    returns: dict[str, Any]


class ReferenceArm(TypedDict):
    n: int
    perModel: dict[str, float]
    mean: float
    min: float
    max: float
    p95: float


class ReferenceGate(TypedDict):
    unadapted: ReferenceArm
    adapted: NotRequired[ReferenceArm]
    meanDelta: NotRequired[float]


class DrawNoise(TypedDict):
    perItemSD: float
    itemsDrawn: int
    poolSize: int
    predictedSE: float


class ReferenceEntry(TypedDict):
    """As this registry builds one. An uploaded entry may have other keys."""

    packId: str
    packVersion: str
    measuredAt: str
    models: list[str]
    reports: dict[str, list[str]]
    conditions: dict[str, Any]
    gates: dict[str, ReferenceGate]
    drawNoise: DrawNoise


class ReferenceFile(TypedDict):
    id: str
    packs: list[dict[str, Any]]
