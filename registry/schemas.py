"""The shapes of the responses about records, keys and the log."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from aioq.formats.schemas import Comparison, DocumentType, Key, Party, ScoreReport, Status, Study, TrustLevel


class Verification(TypedDict):
    signatureValid: bool
    effectiveStatus: Status
    canonicalPayload: str
    keyUrl: str


class Withdrawal(TypedDict):
    reason: str
    withdrawnAt: str
    hidden: bool


class Record(TypedDict):
    """Has `scoreReport`, `study` or `certificate`, and `verification`; or if it is hidden, `certId` and `sha256`."""

    documentType: DocumentType
    scoreReport: NotRequired[ScoreReport]
    study: NotRequired[Study]
    certificate: NotRequired[dict[str, Any]]
    verification: NotRequired[Verification]
    withdrawal: NotRequired[Withdrawal]
    certId: NotRequired[str]
    sha256: NotRequired[str]


class HiddenRecord(TypedDict):
    certId: str
    documentType: DocumentType
    sha256: str
    withdrawal: Withdrawal


class RecordSummary(TypedDict):
    certId: str
    documentType: DocumentType
    modelName: str
    modelVersion: str
    operator: Party
    verifiedDomain: str | None
    packId: str
    packVersion: str | None
    score: float
    gateBScore: float | None
    trustLevel: TrustLevel | None
    issuedAt: str
    effectiveStatus: Status
    url: str


class RegistryPage(TypedDict):
    results: list[RecordSummary | HiddenRecord]
    next: str | None
    previous: str | None


class ComparedRecord(TypedDict):
    certId: str
    effectiveStatus: Status


class RecordComparison(Comparison):
    a: ComparedRecord
    b: ComparedRecord


class KeyDocument(TypedDict):
    keys: list[Key]


class Leaf(TypedDict):
    kind: Literal["commitment", "record", "withdrawal"]
    id: str
    sha256: str
    loggedAt: str


class LogEntries(TypedDict):
    entries: list[Leaf]


class Proof(TypedDict):
    hashes: list[str]


class InclusionProof(Proof):
    index: int
    leaf: Leaf
    checkpoint: str


class Bundle(TypedDict):
    record: Record | HiddenRecord
    inclusion: InclusionProof
