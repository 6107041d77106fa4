"""The unsigned copies of a record's fields that stand beside it in a saved file. A reader sees those first."""

from collections import Counter
from collections.abc import Iterator

from aioq.formats import records
from aioq.formats.canonical import Document, jcs
from aioq.formats.signatures import KEY_DOCUMENT_PATH
from aioq.phrases import Phrase
from aioq.scoring.bands import GATES
from aioq.verification.contents import Contents

# Item scores and the gate's score are each rounded to 4 places.
_ROUNDING = 0.00011


def compared_copies(contents: Contents, trusted_site: str | None = None) -> Iterator[tuple[str, bool]]:
    """Each copy's name, and whether it agrees with what was signed."""
    signed = contents.record
    for holder in (*contents.wrappers, signed):
        for part in (holder, holder.get("verification")):
            if isinstance(part, dict) and "canonicalPayload" in part:
                yield "canonicalPayload", part["canonicalPayload"] == records.signed_message(signed).decode()
    for wrapper in contents.wrappers:
        # By way of JCS, for which 1.0 is 1, and true is not.
        yield from ((name, jcs(wrapper[name]) == jcs(signed[name])) for name in signed if name in wrapper)
        if sum(bool(wrapper.get(name)) for name in (*records.ENVELOPE_KEYS.values(), "record", "result")) > 1:
            yield Phrase("a second record"), False
        if "url" in wrapper:
            yield from _addresses(wrapper, signed, trusted_site)
        if "gateAScore" in signed:
            yield from _submit_reply(wrapper, signed)
        elif "arms" in signed and "gateA" in wrapper:
            for entries, arm in zip(wrapper["gateA"], signed["arms"], strict=True):
                yield "gateA", adds_up(entries, arm["gateA"]["score"])


def copies_agree(contents: Contents) -> bool:
    return contents.hidden or all(agrees for _, agrees in compared_copies(contents))


def _addresses(reply: Document, signed: Document, trusted_site: str | None) -> Iterator[tuple[str, bool]]:
    """They lead to the signed issuer, or to the registry that the reader named, which may have moved since."""
    sites = list(filter(None, (signed.get("issuer", {}).get("url"), trusted_site)))
    yield "url", reply["url"] in [f"{site}/registry/{signed['certId']}" for site in sites]
    match reply:
        case {"verification": {"keyUrl": address}}:
            yield "keyUrl", address in [site + KEY_DOCUMENT_PATH for site in sites]


def _submit_reply(reply: Document, report: Document) -> Iterator[tuple[str, bool]]:
    statuses: list[Counter[str]] = []
    for gate in filter(reply.__contains__, GATES):
        copy, score = reply[gate], report[f"{gate}Score"]
        if "score" in copy:
            yield f"{gate}.score", jcs(copy["score"]) == jcs(score)
        if "perItem" in copy:
            entries = copy["perItem"]
            yield (
                f"{gate}.perItem",
                len(entries) == report["conditions"][f"{gate}ItemCount"] and adds_up(entries, score),
            )
            statuses.append(Counter(entry["status"] for entry in entries))
    if len(statuses) == len(GATES):
        for status in ("unanswered", "unreadable"):
            yield (
                Phrase("perItem's statuses"),
                sum(each[status] for each in statuses) == report["diagnostics"][f"{status}Items"],
            )


def adds_up(entries: list[Document], score: float) -> bool:
    """Whether the `perItem` entries of a gate give its score."""
    earned = sum(entry["weight"] * entry["conformance"] for entry in entries)
    return abs(score - earned / sum(entry["weight"] for entry in entries)) <= _ROUNDING
