"""What is signed, and what the runner and the server share. OpenAPI and MCP take their schemas from these types."""

from typing import Any, Literal, NotRequired

# pydantic reads only this TypedDict on Python 3.11.
from typing_extensions import TypedDict

Text = dict[str, str]
DocumentType = Literal["score-report", "study", "certificate"]
TrustLevel = Literal["anonymous", "registered"]
PoolVisibility = Literal["public", "private"]
Status = Literal["current", "outdated", "valid", "expired", "revoked", "withdrawn"]
Band = Literal["below-unadapted-range", "within-unadapted-range", "above-unadapted-range", "no-reference-data-yet"]


class Detail(TypedDict):
    field: str
    message: str


class Error(TypedDict):
    error: str
    message: str
    details: NotRequired[list[Detail]]


class Vocabulary(TypedDict):
    codeCount: int
    layers: list[dict[str, Any]]
    logLine: dict[str, Any]
    attribution: str


class Party(TypedDict):
    name: str
    url: str | None


class ProvisionScore(TypedDict):
    article: str
    score: float
    itemCount: int
    meetsMinimum: bool


class BlindBaseline(TypedDict):
    gateA: float
    gateB: float


class Diagnostics(TypedDict):
    reportedThreshold: float
    provisionMinimum: float
    gateAAtOrAboveThreshold: bool
    gateBAtOrAboveThreshold: bool
    unansweredItems: int
    unreadableItems: int
    blindBaseline: BlindBaseline


class Runner(TypedDict):
    selfDeclared: bool
    maxTokens: int | None
    temperature: float | None
    adaptationContextSha256: str | None
    # Reports of scorerVersion 1 lack these, and likewise gateASE, gateBSE and answersSha256.
    promptSha256: NotRequired[str | None]
    language: NotRequired[str | None]
    reasoningEffort: NotRequired[str | None]


class LayerWeights(TypedDict):
    v: float
    e: float
    s: float


class PaperConditions(TypedDict):
    gateAItemCount: int
    gateBItemCount: int
    itemsPerProvision: int
    gateBPoolSize: int
    bankEpoch: int
    poolSnapshotSha256: str
    gateASha256: str
    poolVisibility: PoolVisibility
    layerWeights: LayerWeights


class Conditions(PaperConditions):
    runner: Runner


class ReferenceBand(TypedDict):
    gateA: Band
    gateB: Band
    referenceSha256: str | None


class Margin(TypedDict):
    gateAFloor: float
    gateBDrawSE: float | None
    gateASE: NotRequired[float]
    gateBSE: NotRequired[float]
    empiricalUpperBound: float
    provisional: bool
    source: str


class Estimate(TypedDict):
    score: float
    standardError: float
    itemCount: int
    low: float
    high: float


class Difference(TypedDict):
    delta: float
    standardError: float
    itemCount: int
    low: float
    high: float
    verdict: Literal["higher", "lower", "not-shown"]


class Signature(TypedDict):
    signature: str
    signatureAlg: Literal["Ed25519"]
    signatureKeyId: str


class Model(TypedDict):
    modelName: str
    modelVersion: str


class Measurer(TypedDict):
    operator: Party
    trustLevel: TrustLevel
    # Reports of scorer version 1 lack it.
    verifiedDomain: NotRequired[str | None]


class Basis(TypedDict):
    scorerVersion: int
    packId: str
    packVersion: str
    basisStatus: str
    measurementScope: str
    notice: str


class Scores(Basis):
    tier: int
    methodologyVersion: str
    score: float
    gateAScore: float
    gateBScore: float
    perProvision: list[ProvisionScore]
    untestedProvisions: list[str]
    diagnostics: Diagnostics
    conditions: Conditions


class Placement(TypedDict):
    referenceBand: ReferenceBand
    margin: Margin
    gateNote: NotRequired[str]


class Measurement(Model, Measurer, Scores, Placement):
    """A report before it is issued."""

    answersSha256: NotRequired[str]


class Issue(TypedDict):
    certId: str
    issuer: Party
    issuedAt: str
    currentUntil: str


class ScoreReport(Measurement, Issue, Signature):
    """Signed over the RFC 8785 form of all its keys but the three signature keys."""

    documentType: Literal["score-report"]


class ProvisionEstimate(Estimate):
    article: str


class ProvisionDifference(Difference):
    article: str


class StudyArm(Model):
    """`gateB` and `perProvision` cover the open variants alone. `sealedGap` is the open score less the sealed one."""

    runner: Runner
    answersSha256: str
    unansweredItems: int
    unreadableItems: int
    gateA: Estimate
    gateB: Estimate
    perProvision: list[ProvisionEstimate]
    sealed: NotRequired[Estimate]
    sealedGap: NotRequired[Difference]


class StudyDifference(TypedDict):
    """The second arm less the first, item by item."""

    gateA: Difference
    gateB: Difference
    perProvision: list[ProvisionDifference]
    sealed: NotRequired[Difference]


class StudyFigures(TypedDict):
    arms: list[StudyArm]
    difference: NotRequired[StudyDifference]


class StudyMeasurement(Measurer, Basis, StudyFigures):
    """A study before it is issued."""

    conditions: PaperConditions
    blindBaseline: BlindBaseline


class Study(StudyMeasurement, Issue, Signature):
    """One paper, put to one or two arms. It is signed as a score report is."""

    documentType: Literal["study"]


class GateComparison(TypedDict):
    delta: float | None
    margin: float | None
    verdict: Literal["within-margin", "beyond-margin", "not-comparable"]
    reason: NotRequired[str]


class Comparison(TypedDict):
    gateA: GateComparison
    gateB: GateComparison


class Key(TypedDict):
    kty: Literal["OKP"]
    crv: Literal["Ed25519"]
    x: str
    kid: str
    legacyOnly: NotRequired[bool]


class ItemHash(TypedDict):
    id: str
    sha256: str
