"""`aioq verify`."""

import os
import re
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from aioq.cli.output import JsonOption, check_row, errors_as_json, print_json, row
from aioq.errors import Invalid
from aioq.formats.identity import operator_label

if TYPE_CHECKING:
    from aioq.formats.canonical import Document
    from aioq.formats.signatures import PublicKey
    from aioq.verification.verdict import Verdict

MAX_FILE_MIB = 16
_STUDY_PARTS = {"sealed": "Sealed", "gateA": "Gate A", "gateB": "Gate B"}
_RECORD_URL = re.compile(
    r"(https?://[^?#]+?)/(?:registry|api/certifications)/([^/?#]+)(?:/bundle\.json|/badge\.svg)?/?(?:[?#].*)?",
    re.IGNORECASE,
)


def verify(
    target: Annotated[
        str, typer.Argument(metavar="ID|URL|FILE|RUN", help="A record's id, its address, a saved file or a run folder.")
    ],
    server: Annotated[str | None, typer.Option(metavar="URL", help="The registry to ask, and to trust.")] = None,
    keys: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A saved key document. Only these keys are then trusted.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a score report, a study, a legacy certificate or a bundle.

    Of a run folder, it also checks that its replies gave its reports, and scores again those with public keys.

    With a file and --keys, nothing is fetched. Exits 0 if the record holds, 1 if it is signed but no longer current
    or valid, 2 if it does not hold, and 3 if there is no verdict.
    """
    # Path.is_dir raises for a name that is too long, and takes an empty one for the current folder.
    if os.path.isdir(target):  # noqa: PTH112
        _verify_run(Path(target), server, keys, as_json)
    with errors_as_json(as_json):
        verdict, source = _verdict(target.strip(), server, keys)
    if as_json:
        print_json(verdict.document() | {"keysFrom": source})
    else:
        _show(verdict, source)
    raise typer.Exit(verdict.exit_code)


def _verify_run(folder: Path, server: str | None, key_file: Path | None, as_json: bool) -> NoReturn:
    from aioq.client import Registry
    from aioq.verification.run_folder import verify_run

    with errors_as_json(as_json), Registry(server) if server else nullcontext() as registry:
        verdicts = verify_run(folder, _pinned_keys(key_file), registry)
    source, failed = str(key_file or (registry and registry.base_url)), [n for n, v in verdicts.items() if not v.holds]
    if as_json:
        reports = [{"folder": name, **verdict.document()} for name, verdict in verdicts.items()]
        print_json({"holds": not failed, "reports": reports, "keysFrom": source})
    else:
        for name, verdict in verdicts.items():
            _show(verdict, source, Folder=name)
            typer.echo()
        if len(verdicts) > 1 and failed:
            row("THE RUN DOES NOT HOLD: ", ", ".join(failed), bold=True)
    raise typer.Exit(max(verdict.exit_code for verdict in verdicts.values()))


def _pinned_keys(key_file: Path | None) -> dict[str, "PublicKey"] | None:
    from aioq.formats.jsonfile import read_json
    from aioq.formats.signatures import read_key_document

    pinned = read_key_document(read_json(key_file, MAX_FILE_MIB)) if key_file else None
    if pinned == {}:
        raise Invalid(f"{key_file} holds no Ed25519 key.")
    return pinned


def _verdict(target: str, server: str | None, key_file: Path | None) -> tuple["Verdict", str]:
    """The verdict, and where its keys came from."""
    from aioq.client import Registry
    from aioq.formats.records import CERT_ID
    from aioq.verification.contents import Contents, contents_of
    from aioq.verification.verifier import verify

    pinned = _pinned_keys(key_file)
    subject: Contents | str
    if target.lower().startswith(("http://", "https://")):
        if not (parts := _RECORD_URL.fullmatch(target)) or not CERT_ID.fullmatch(parts[2]):
            raise Invalid("That is not a record's address, such as https://registry.example.org/registry/AIO-S0-….")
        subject, server = parts[2], server or parts[1]
        if server.rstrip("/") != parts[1]:
            with Registry(parts[1]) as elsewhere:
                subject = contents_of(elsewhere.record(parts[2]))
            if subject.cert_id != parts[2].upper():
                raise Invalid("That address serves a record with another id.")
    elif CERT_ID.fullmatch(target) and (server or not Path(target).exists()):
        subject = target
    else:
        subject = contents_of(_read(Path(target)))

    with Registry(server) if server else nullcontext() as registry:
        return verify(subject, pinned, registry), str(key_file or (registry and registry.base_url))


def _read(file: Path) -> Any:
    from aioq.formats.jsonfile import read_json

    try:
        return read_json(file, MAX_FILE_MIB)
    except Invalid as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            raise
        advice = (
            "Give a whole id (AIO-S0-… or STUDY-…), a record's address, a saved file or a run folder. "
            "For an id of a newer kind, upgrade aioq."
        )
        raise Invalid(f"{error.message} {advice}") from error


def _party(party: Any) -> str:
    match party:
        case {"name": name, "url": str(url)}:
            return f"{name} ({url})"
        case {"name": name}:
            return str(name)
    return str(party)


def _facts(signed: "Document") -> dict[str, str]:
    def joined(*keys: str, between: str = " ") -> str:
        return between.join(str(signed[key]) for key in keys if signed.get(key) is not None)

    both_gates = "gateBScore" in signed
    facts = {
        "Issuer": _party(signed.get("issuer", "not named in a legacy certificate")),
        "Model": f"{joined('modelName', 'modelVersion', between=', version ')} (as the operator declared)",
        "Operator": operator_label(_party(signed.get("operator", "")), signed.get("verifiedDomain")),
        "Pack": joined("packId", "packVersion"),
        "Scores": "Gate A " + joined("gateAScore", "gateBScore", between=", Gate B ") if both_gates else "",
        "Score": "" if both_gates else joined("score"),
        "Issued": joined("issuedAt"),
        "Until": joined("currentUntil", "expiresAt"),
    }
    if "arms" in signed:
        del facts["Model"]
        facts |= _study_facts(signed)
    match signed:
        case {"conditions": {"poolVisibility": "public"}}:
            facts["Note"] = "Gate B was drawn from a pool whose answer keys are public."
    return {label: text for label, text in facts.items() if text}


def _study_facts(study: "Document") -> dict[str, str]:
    def figures(of: "Document", key: str, sign: str) -> str:
        parts = [(label, of[name]) for name, label in _STUDY_PARTS.items() if name in of]
        spans = [(f"{label} {p[key]:{sign}} ({p['low']:{sign}} to {p['high']:{sign}})", p) for label, p in parts]
        return "; ".join(f"{span} {part.get('verdict', '')}".strip() for span, part in spans)

    facts = {}
    for number, arm in enumerate(study["arms"], 1):
        facts[f"Arm {number}"] = f"{arm.get('modelName')}, version {arm.get('modelVersion')} (as the operator declared)"
        facts[f"Scores {number}"] = figures(arm, "score", "")
    return facts | {"2 less 1": figures(study.get("difference", {}), "delta", "+")}


def _show(verdict: "Verdict", source: str, **place: str) -> None:
    if not verdict.holds:
        row("DOES NOT HOLD: ", verdict.cert_id[:60], bold=True)
    elif verdict.exit_code:
        hearsay = verdict.status == "withdrawn" and ("withdrawal", "holds") not in (c[:2] for c in verdict.checks)
        status = "marked withdrawn in this file" if hearsay else verdict.status
        row("NOT CURRENT: ", f"{verdict.cert_id} was issued, and is {status}.", bold=True)
    else:
        caveat = ", but dated in the future" if any(check.name == "date" for check in verdict.checks) else ""
        row("HOLDS: ", f"{verdict.cert_id} is signed and {verdict.status}{caveat}.", bold=True)
    typer.echo()
    facts = _facts(verdict.signed) if verdict.holds and verdict.signed else {}
    for label, text in {**place, "Keys from": source, **facts}.items():
        row(f"  {label:<13}", text)
    typer.echo()
    for check in verdict.checks:
        check_row(*check)
