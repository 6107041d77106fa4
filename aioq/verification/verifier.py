"""Verifying one record, step by step."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from aioq.errors import Invalid, NotFound
from aioq.formats import records
from aioq.formats.canonical import Document, jcs_sha256, moment
from aioq.formats.checkpoint import Checkpoint
from aioq.formats.periods import CLOCK_SKEW
from aioq.formats.signatures import KEY_DOCUMENT_PATH
from aioq.phrases import Phrase
from aioq.verification import checks
from aioq.verification.checks import Keys, check_inclusion
from aioq.verification.contents import UNKNOWN_KIND, Contents, contents_of
from aioq.verification.copies import compared_copies, copies_agree
from aioq.verification.source import Source
from aioq.verification.study_checks import check_study
from aioq.verification.verdict import Verdict

_NO_KEYS = (
    "Say whose keys you trust, since a record cannot vouch for itself: give --server URL, "
    f"or --keys FILE with a saved copy of that registry's {KEY_DOCUMENT_PATH}."
)


def verify(target: Contents | str, keys: Keys | None, registry: Source | None = None) -> Verdict:
    """Checks a saved record, or the one with that id. Only `keys` are trusted, or without them the registry's."""
    verdict = Verdict(target.upper() if isinstance(target, str) else target.cert_id)
    saved = None if isinstance(target, str) else target
    if saved and records.names_unknown_kind(saved.record) and not records.CERT_ID.fullmatch(saved.cert_id):
        raise Invalid(UNKNOWN_KIND)

    # 1. Gather the evidence. The keys come last, so that they include one that was rotated in meanwhile.
    if registry:
        served, proof, withdrawal_proof = _fetch_evidence(registry, verdict.cert_id)
        keys = registry.keys() if keys is None else keys
        if not (saved or served or proof):
            raise NotFound(Phrase("%(registry)s has no record %(id)s.", registry=registry.base_url, id=verdict.cert_id))
    elif saved and keys is not None:
        served, proof, withdrawal_proof = None, saved.inclusion, None
        if saved.hidden and proof is None:
            raise Invalid(
                Phrase("This record was hidden, so there is no signature to check. Give --server to check the log.")
            )
    else:
        raise Invalid(_NO_KEYS if saved else "An id needs --server URL, the registry that holds the record.")
    given = saved or served

    # 2. A trusted key signed it, and what the file repeats of it is unchanged. If not, nothing else matters.
    if given:
        _refuse_unknown_kind(given, keys)
        _check_signature(verdict, served if given.hidden and served else given, keys)
    if saved and verdict.signed:
        _check_copies(verdict, saved, registry)
    if not verdict.holds:
        return verdict

    # 3. The registry serves this very record.
    if registry:
        _check_served(verdict, registry, given, served)
    if given is None:
        return verdict

    # 4. The log includes it, and still extends the checkpoint that was saved with it.
    if registry or proof is not None:
        latest = _check_logged(verdict, "log", given, proof, keys)
        if registry and saved and saved.inclusion is not None:
            earlier = _check_logged(verdict, "bundle", saved, saved.inclusion, keys)
            if earlier and latest:
                _check_history(verdict, registry, earlier, latest)
    else:
        verdict.skipped("log", Phrase("The file has no inclusion proof. Check the record's bundle, or give --server."))

    # 5. It was not withdrawn, or else its withdrawal is the one that was logged.
    if served:
        _check_withdrawal(verdict, served, withdrawal_proof, keys)
    elif not registry and given.withdrawal is None:
        verdict.skipped("withdrawal", Phrase("Offline, a withdrawal cannot be seen. Give --server to ask."))
    elif not registry:
        verdict.status = "withdrawn"
        verdict.skipped("withdrawal", Phrase("The file says that it was withdrawn. Give --server to confirm that."))

    # 6. A report's bands and margin follow from its reference, and a study's bounds from its figures.
    if verdict.signed and records.document_type(verdict.signed) == records.REPORT:
        _check_band(verdict, verdict.signed, registry)
    if verdict.signed and records.document_type(verdict.signed) == records.STUDY:
        with verdict.checking("figures"):
            check_study(verdict.signed)
            verdict.passed("figures", Phrase("Its bounds and verdicts follow from its scores and standard errors."))
    return verdict


def _refuse_unknown_kind(given: Contents, keys: Keys) -> None:
    """Only if that kind is signed: a known record whose `documentType` was changed does not hold."""
    signed = records.signed_fields(given.record)
    if records.names_unknown_kind(signed) and not records.signature_fault(given.record, keys):
        raise Invalid(UNKNOWN_KIND)


def _fetch_evidence(registry: Source, cert_id: str) -> tuple[Contents | None, Any, Any]:
    """The served record, its proof and its withdrawal's proof, each None if the registry has none."""

    def proof(kind: str) -> Any:
        try:
            answer = registry.inclusion_proof(cert_id, kind)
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
        verdict.skipped("signature", Phrase("The record is hidden: only its hash is published."))
        return
    with verdict.checking("signature"):
        if fault := records.signature_fault(given.record, keys):
            raise Invalid(fault)
        signed = records.signed_fields(given.record)
        verdict.status, verdict.signed = checks.status_of(signed, datetime.now(UTC)), signed
        verdict.passed("signature", Phrase("Signed with the trusted key %(key)s.", key=given.record["signatureKeyId"]))
        _check_date(verdict, signed)
        if extra := sorted(given.record.keys() - signed.keys() - set(records.SIGNATURE_KEYS)):
            verdict.skipped("other fields", Phrase("Not signed, so ignored: %(fields)s.", fields=extra))


def _check_date(verdict: Verdict, signed: Document) -> None:
    # This cannot fail a record, since the wrong clock may be the reader's. A legacy certificate may have no date.
    with suppress(ValueError):
        if moment(signed.get("issuedAt")) > datetime.now(UTC) + CLOCK_SKEW:
            verdict.skipped(
                "date",
                Phrase(
                    "It is dated in the future, %(time)s. Its issuer's clock or yours is wrong.",
                    time=signed["issuedAt"],
                ),
            )


def _check_copies(verdict: Verdict, saved: Contents, registry: Source | None) -> None:
    with verdict.checking("copies"):
        compared = [] if saved.hidden else list(compared_copies(saved, registry.base_url if registry else None))
        if altered := dict.fromkeys(name for name, agrees in compared if not agrees):
            raise Invalid(
                Phrase(
                    "The file was altered. These disagree with the signed record in it: %(fields)s.",
                    fields=list(altered),
                )
            )
        if compared:
            verdict.passed("copies", Phrase("What the file repeats of the signed fields agrees with them."))


def _check_served(verdict: Verdict, registry: Source, given: Contents | None, served: Contents | None) -> None:
    with verdict.checking("registry"):
        if served is None:
            raise Invalid(Phrase("%(registry)s does not serve this record.", registry=registry.base_url))
        if (
            served.cert_id != verdict.cert_id
            or (given and served.sha256() != given.sha256())
            or not copies_agree(served)
        ):
            raise Invalid(Phrase("%(registry)s serves a different record under this id.", registry=registry.base_url))
        if served is not given:
            verdict.passed("registry", Phrase("%(registry)s has the same record.", registry=registry.base_url))


def _check_logged(verdict: Verdict, name: str, given: Contents, proof: Any, keys: Keys) -> Checkpoint | None:
    with verdict.checking(name):
        if proof is None:
            raise Invalid(Phrase("The registry's log does not have it."))
        checkpoint = check_inclusion(proof, "record", given.cert_id, given.sha256(), keys)
        verdict.passed(
            name,
            Phrase(
                "Leaf %(index)s in a signed log of %(size)s: %(origin)s",
                index=int(proof["index"]),
                size=checkpoint.size,
                origin=checkpoint.origin,
            ),
        )
        return checkpoint
    return None


def _check_history(verdict: Verdict, registry: Source, saved: Checkpoint, latest: Checkpoint) -> None:
    with verdict.checking("history"):
        if saved.origin != latest.origin or not registry.proves_extension(saved, latest):
            raise Invalid(
                Phrase("The registry's log does not extend the bundle's checkpoint: its history was rewritten.")
            )
        verdict.passed("history", Phrase("The registry's log extends the bundle's checkpoint."))


def _check_withdrawal(verdict: Verdict, served: Contents, proof: Any, keys: Keys) -> None:
    with verdict.checking("withdrawal"):
        if served.withdrawal is None and proof is None:
            verdict.passed("withdrawal", Phrase("The registry reports none."))
            return
        if proof is None:
            raise Invalid(Phrase("It is served as withdrawn, but no withdrawal was logged."))
        if served.withdrawal is None:
            raise Invalid(Phrase("A withdrawal was logged, but it is served without one."))
        withdrawal, verdict.status = served.withdrawal, "withdrawn"
        check_inclusion(proof, "withdrawal", served.cert_id, jcs_sha256(withdrawal), keys)
        verdict.passed(
            "withdrawal",
            Phrase(
                "Logged as withdrawn at %(time)s: %(reason)s",
                time=withdrawal["withdrawnAt"],
                reason=withdrawal["reason"],
            ),
        )


def _check_band(verdict: Verdict, report: Document, registry: Source | None) -> None:
    if registry is None:
        verdict.skipped("band", Phrase("Recomputing it needs the registry's reference file. Give --server."))
        return
    with verdict.checking("band"):
        used = checks.check_band(report, partial(checks.load_reference, registry.reference))
        follows = Phrase("Bands and margin follow from reference revision %(sha256)s.", sha256=used)
        verdict.passed("band", follows if used else Phrase("It names no reference revision, and claims no band."))
