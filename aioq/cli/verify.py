"""`aioq verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import aioq
from aioq.cli.output import JsonOption, check_row, errors_as_json, print_json, row
from aioq.formats.identity import operator_label
from aioq.terminal import PART_NAMES

if TYPE_CHECKING:
    from aioq.formats.canonical import Document
    from aioq.verification.verdict import Verdict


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

    Of a run folder, it also checks that its replies gave its reports or study, and scores again those with public keys.

    With a file and --keys, nothing is fetched. Exits 0 if the record holds, 1 if it is signed but no longer current
    or valid, 2 if it does not hold, and 3 if there is no verdict.
    """
    with errors_as_json(as_json):
        found = aioq.verify(target, server=server, keys=keys)
    if as_json:
        print_json(found.document)
    elif single := found.verdicts.get(""):
        _show(single, found.keys_from)
    else:
        for name, verdict in found.verdicts.items():
            _show(verdict, found.keys_from, Folder=name)
            typer.echo()
        if len(found.verdicts) > 1 and not found.holds:
            failed = [name for name, verdict in found.verdicts.items() if not verdict.holds]
            row("THE RUN DOES NOT HOLD: ", ", ".join(failed), bold=True)
    raise typer.Exit(found.exit_code)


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
        parts = [(label, of[name]) for name, label in PART_NAMES.items() if name in of]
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
