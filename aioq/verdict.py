"""`aioq verify`: every check on one record, and what each found."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, NamedTuple

from aioq import records, verifier
from aioq.canonical import Document, jcs_sha256, moment
from aioq.checkpoint import Checkpoint
from aioq.client import Registry
from aioq.errors import Invalid, NotFound
from aioq.jsonfile import well_formed
from aioq.periods import CLOCK_SKEW
from aioq.verifier import Contents, Keys, check_inclusion, contents_of


class Check(NamedTuple):
    name: str
    outcome: Literal["holds", "fails", "unchecked"]
    detail: str


@dataclass
class Verdict:
    cert_id: str
    checks: list[Check] = field(default_factory=list)
    # The signed fields, once the signature holds.
    signed: Document | None = None
    status: str | None = None

    @property
    def holds(self) -> bool:
        return all(check.outcome != "fails" for check in self.checks)

    @property
    def exit_code(self) -> int:
        return 2 if not self.holds else 0 if self.status in ("current", "valid") else 1

    def document(self) -> Document:
        return {
            "certId": self.cert_id,
            "holds": self.holds,
            "effectiveStatus": self.status if self.holds else None,
            "checks": [check._asdict() for check in self.checks],
            "record": self.signed if self.holds else None,
        }

    def passed(self, name: str, detail: str) -> None:
        self.checks.append(Check(name, "holds", detail))

    def skipped(self, name: str, detail: str) -> None:
        self.checks.append(Check(name, "unchecked", detail))

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        try:
            with well_formed("The evidence"):
                yield
        except Invalid as error:
            self.checks.append(Check(name, "fails", error.message))


def verify_offline(given: Contents, keys: Keys) -> Verdict:
    verdict = Verdict(given.cert_id)
    if given.hidden and given.inclusion is None:
        raise Invalid("This record was hidden, so there is no signature to check. Give --server to check the log.")
    _check_signature(verdict, given, keys)
    if not verdict.holds:
        return verdict
    if given.inclusion is None:
        verdict.skipped("log", "The file has no inclusion proof. Check the record's bundle, or give --server.")
    else:
        _check_logged(verdict, "log", given, given.inclusion, keys)
    if given.withdrawal is None:
        verdict.skipped("withdrawal", "Offline, a withdrawal cannot be seen. Give --server to ask.")
    else:
        verdict.status = "withdrawn"
        verdict.skipped("withdrawal", "The file says that it was withdrawn. Give --server to confirm that.")
    if verdict.signed and records.document_type(verdict.signed) == records.REPORT:
        verdict.skipped("band", "Recomputing it needs the registry's reference file. Give --server.")
    return verdict


def verify_online(target: Contents | str, registry: Registry, pinned: Keys | None = None) -> Verdict:
    """Checks a saved record, or the one with that id, against the registry as it is now."""
    cert_id = target.upper() if isinstance(target, str) else target.cert_id
    served, proof, withdrawal_proof = _ask(registry, cert_id)
    # Last, so that the keys include one that was rotated in meanwhile.
    keys = registry.keys() if pinned is None else pinned
    verdict, given = Verdict(cert_id), served if isinstance(target, str) else target
    if given is None and proof is None:
        raise NotFound(f"{registry.base_url} has no record {cert_id}.")
    if given:
        _check_signature(verdict, served if given.hidden and served else given, keys)
        if not verdict.holds:
            return verdict

    with verdict.checking("registry"):
        if served is None:
            raise Invalid(f"{registry.base_url} does not serve this record.")
        if served.cert_id != cert_id or (given and served.sha256() != given.sha256()):
            raise Invalid(f"{registry.base_url} serves a different record under this id.")
        if served is not given:
            verdict.passed("registry", f"{registry.base_url} has the same record.")
    if given is None:
        return verdict
    latest = _check_logged(verdict, "log", given, proof, keys)
    if given is target and given.inclusion is not None:
        saved = _check_logged(verdict, "bundle", given, given.inclusion, keys)
        if saved and latest:
            _check_history(verdict, registry, saved, latest)
    if served:
        _check_withdrawal(verdict, served, withdrawal_proof, keys)
    if verdict.signed and records.document_type(verdict.signed) == records.REPORT:
        with verdict.checking("band"):
            used = verifier.check_band(verdict.signed, partial(verifier.load_reference, registry.reference))
            follows = f"Bands and margin follow from reference revision {used}."
            verdict.passed("band", follows if used else "It names no reference revision, and claims no band.")
    return verdict


def _ask(registry: Registry, cert_id: str) -> tuple[Contents | None, Any, Any]:
    """The served record, its proof and its withdrawal's proof, each None if the registry has none."""

    def proof(kind: str) -> Any:
        try:
            answer = registry.get("/api/log/proof/inclusion", id=cert_id, kind=kind)
        except NotFound:
            return None
        if not isinstance(answer, dict) or "leaf" not in answer:
            raise Invalid(f"{registry.base_url} answers with something that is not an inclusion proof.")
        return answer

    def record() -> Contents | None:
        try:
            return contents_of(registry.record(cert_id))
        except NotFound:
            return None

    if not records.CERT_ID.fullmatch(cert_id):
        return None, None, None
    # Reading the record between two looks at the log shows whether it changed meanwhile, which it can do twice.
    withdrawal = proof("withdrawal")
    for _ in range(3):
        before, served, withdrawal = withdrawal, record(), proof("withdrawal") or withdrawal
        if (before and before["leaf"]) == (withdrawal and withdrawal["leaf"]):
            break
    return served, proof("record"), withdrawal


def _check_signature(verdict: Verdict, given: Contents, keys: Keys) -> None:
    if given.hidden:
        verdict.skipped("signature", "The record is hidden: only its hash is published.")
        return
    with verdict.checking("signature"):
        if fault := records.signature_fault(given.record, keys):
            raise Invalid(fault)
        signed = records.signed_fields(given.record)
        verdict.status, verdict.signed = verifier.status_of(signed, datetime.now(UTC)), signed
        verdict.passed("signature", f"Signed with the trusted key {given.record['signatureKeyId']}.")
        _check_date(verdict, signed)
        if extra := sorted(given.record.keys() - signed.keys() - set(records.SIGNATURE_KEYS)):
            verdict.skipped("other fields", f"Not signed, so ignored: {', '.join(extra)}.")


def _check_date(verdict: Verdict, signed: Document) -> None:
    # This cannot fail a record, since the wrong clock may be the reader's. A legacy certificate may have no date.
    with suppress(ValueError):
        if moment(signed.get("issuedAt")) > datetime.now(UTC) + CLOCK_SKEW:
            verdict.skipped(
                "date", f"It is dated in the future, {signed['issuedAt']}. Its issuer's clock or yours is wrong."
            )


def _check_logged(verdict: Verdict, name: str, given: Contents, proof: Any, keys: Keys) -> Checkpoint | None:
    with verdict.checking(name):
        if proof is None:
            raise Invalid("The registry's log does not have it.")
        checkpoint = check_inclusion(proof, "record", given.cert_id, given.sha256(), keys)
        verdict.passed(name, f"Leaf {int(proof['index'])} in a signed log of {checkpoint.size}: {checkpoint.origin}")
        return checkpoint
    return None


def _check_history(verdict: Verdict, registry: Registry, saved: Checkpoint, latest: Checkpoint) -> None:
    with verdict.checking("history"):
        if saved.origin != latest.origin or not registry.proves_extension(saved, latest):
            raise Invalid("The registry's log does not extend the bundle's checkpoint: its history was rewritten.")
        verdict.passed("history", "The registry's log extends the bundle's checkpoint.")


def _check_withdrawal(verdict: Verdict, served: Contents, proof: Any, keys: Keys) -> None:
    with verdict.checking("withdrawal"):
        if served.withdrawal is None and proof is None:
            verdict.passed("withdrawal", "The registry reports none.")
            return
        if proof is None:
            raise Invalid("It is served as withdrawn, but no withdrawal was logged.")
        if served.withdrawal is None:
            raise Invalid("A withdrawal was logged, but it is served without one.")
        withdrawal, verdict.status = served.withdrawal, "withdrawn"
        check_inclusion(proof, "withdrawal", served.cert_id, jcs_sha256(withdrawal), keys)
        verdict.passed("withdrawal", f"Logged as withdrawn at {withdrawal['withdrawnAt']}: {withdrawal['reason']}")
