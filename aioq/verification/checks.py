"""The checks on one record. They are handed their keys and evidence, and raise Invalid for what does not hold."""

import base64
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from aioq.errors import Invalid, NotFound
from aioq.formats import merkle, records
from aioq.formats.canonical import Document, jcs, moment, sha256_hex
from aioq.formats.checkpoint import Checkpoint, open_checkpoint
from aioq.formats.jsonfile import parse_json, well_formed
from aioq.formats.signatures import PublicKey
from aioq.phrases import Phrase
from aioq.scoring import bands

Keys = Mapping[str, PublicKey]
_KINDS = {"record": Phrase("record"), "withdrawal": Phrase("withdrawal")}
_MARGIN_FIGURES = ("gateAFloor", "gateBDrawSE", "empiricalUpperBound")


def status_of(signed: Document, now: datetime) -> str:
    """The status that follows from the signed fields alone."""
    kind = records.document_type(signed)
    with well_formed(Phrase("The record")):
        if kind != records.CERTIFICATE:
            return records.effective_status(kind, until=moment(signed["currentUntil"]), now=now)
        until = None if signed.get("expiresAt") is None else moment(signed["expiresAt"])
        return records.effective_status(kind, until=until, now=now, revoked=signed.get("status") == "revoked")


def proof_hashes(proof: Document) -> list[bytes]:
    hashes = [base64.b64decode(node, validate=True) for node in proof["hashes"]]
    if any(len(node) != 32 for node in hashes):
        raise ValueError("a hash is not 32 bytes long")
    return hashes


def check_inclusion(proof: Any, kind: str, cert_id: str, sha256: str, keys: Keys) -> Checkpoint:
    """The signed checkpoint under which the proof puts this fact."""
    with well_formed(Phrase("The inclusion proof")):
        leaf, checkpoint = proof["leaf"], open_checkpoint(proof["checkpoint"], keys)
        # By way of JCS, for which 1.0 is 1, and neither "1" nor true is.
        index = int(jcs(proof["index"]))
        if not merkle.proves_inclusion(jcs(leaf), index, checkpoint.size, proof_hashes(proof), checkpoint.root):
            raise Invalid(Phrase("The inclusion proof does not lead to the checkpoint's root."))
        if (leaf["kind"], leaf["id"]) != (kind, cert_id):
            raise Invalid(
                Phrase("The inclusion proof is for something other than this %(kind)s.", kind=_KINDS.get(kind, kind))
            )
        if leaf["sha256"] != sha256:
            raise Invalid(Phrase("The %(kind)s differs from the one that was logged.", kind=_KINDS.get(kind, kind)))
    return checkpoint


def load_reference(fetch: Callable[[str], bytes], sha256: str) -> Document:
    try:
        body = fetch(sha256)
    except NotFound as error:
        raise Invalid(Phrase("Reference revision %(sha256)s is not served.", sha256=sha256)) from error
    if sha256_hex(body) != sha256:
        raise Invalid(Phrase("What is served as reference revision %(sha256)s has another hash.", sha256=sha256))
    return parse_json(body, f"Reference revision {sha256}")


def check_band(report: Document, reference_at: Callable[[str], Document]) -> str | None:
    """Recomputes bands, margin and gate note, and returns the hash of the revision used. Wording is not compared."""
    with well_formed(Phrase("The report or its reference revision")):
        sha256 = report["referenceBand"]["referenceSha256"]
        # A report that names no revision may still have its margin from one that had no entry for the pack.
        reference = {"packs": [], "margin": report["margin"]} if sha256 is None else reference_at(sha256)
        due: Document = bands.placement(reference, sha256, report["packId"], report["gateAScore"], report["gateBScore"])
        for group, names in (("referenceBand", due["referenceBand"]), ("margin", _MARGIN_FIGURES)):
            for name in names:
                if (signed := report[group][name]) != due[group][name]:
                    raise Invalid(
                        Phrase(
                            "Its %(group)s.%(name)s is %(signed)s, but its reference gives %(due)s.",
                            group=group,
                            name=name,
                            signed=signed,
                            due=due[group][name],
                        )
                    )
        if ("gateNote" in report) != ("gateNote" in due):
            raise Invalid(Phrase("Whether it has a gateNote does not follow from its reference."))
    return sha256
