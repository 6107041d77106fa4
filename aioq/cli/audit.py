"""`aioq audit`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aioq.cli.output import JsonOption, check_row, errors_as_json, print_json, row

if TYPE_CHECKING:
    from aioq.verification.audit.findings import Findings

# Each check, and what to say when it holds. The names in braces are counts.
_CHECKS = {
    "log": "The leaves give the signed root.",
    "history": "The log extends the saved checkpoint of size {savedLeaves:,}, and no key is gone.",
    "records": "Served as logged and signed: {records:,} (hidden, so checked by hash alone: {hiddenRecords:,}).",
    "withdrawals": "Served as logged: {withdrawals:,}.",
    "epochs": "Reports and studies on a pool committed earlier and on the published Gate A: {reports:,}.",
    "bands": "Reports whose bands follow from their reference: {bandedReports:,}. No other claims a band.",
    "studies": "Studies whose bounds and verdicts follow from their figures: {studies:,}.",
    "pools": "Commitments served as logged and signed: {commitments:,}.",
    "variants": "Retired and published as committed: {retiredVariants:,} "
    "(not yet due: {embargoedVariants:,}; never in a pool here: {uncommittedVariants:,}).",
}


def audit(
    server: Annotated[str, typer.Option(metavar="URL", help="The registry to audit.")],
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keeps the checkpoint between audits, to catch a rewritten history."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a whole registry against its transparency log.

    Reads public endpoints only. Exits 0 if everything holds, 2 if something does not, and 3 if there is no verdict.
    """
    with errors_as_json(as_json):
        findings = _audit_with_progress(server, state)
    if as_json:
        print_json(findings.document())
    else:
        _show(findings, server, state)
    raise typer.Exit(2 if findings.failures else 0)


def _audit_with_progress(server: str, state: Path | None) -> "Findings":
    from rich.console import Console
    from rich.progress import Progress

    from aioq.client import Registry
    from aioq.verification.audit.steps import audit

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:

        def track(steps: Iterable[Any], name: str, total: int) -> Iterable[Any]:
            return bars.track(steps, total, description=name) if total else steps

        with Registry(server, say=partial(console.print, highlight=False)) as registry:
            return audit(registry, state, track)


def _show(findings: "Findings", server: str, state: Path | None) -> None:
    if count := len(findings.failures):
        row("DOES NOT HOLD: ", f"{count:,} finding{'s' * (count > 1)} at {server}", bold=True)
    else:
        row("HOLDS: ", f"{server} serves what it logged.", bold=True)
    if checkpoint := findings.checkpoint:
        typer.echo()
        row(f"  {'Log':<13}", f"{checkpoint.origin}, size {checkpoint.size:,}")
        row(f"  {'Root':<13}", checkpoint.root.hex())
    if state:
        row(f"  {'State':<13}", f"Saved to {state}" if findings.state_saved else f"{state} was left as it was")
    typer.echo()
    for name, passed in _CHECKS.items():
        if failures := [finding for finding in findings.failures if finding.check == name]:
            for finding in failures:
                check_row(name, "fails", f"{finding.subject}: {finding.message}")
        elif findings.stopped:
            continue
        elif name == "history" and "savedLeaves" not in findings.counts:
            advice = "Nothing was saved before this audit." if state else "Give --state FILE to catch a rewritten log."
            check_row(name, "unchecked", advice)
        else:
            check_row(name, "holds", passed.format_map(findings.counts))
    if findings.stopped:
        typer.echo()
        row("The audit did not finish. ", findings.stopped)
