"""The audit's steps, in order."""

from pathlib import Path

from aioq.client import Registry
from aioq.errors import AioqError
from aioq.verification.audit import state
from aioq.verification.audit.findings import CannotContinue, Findings
from aioq.verification.audit.log import Log, Track, untracked
from aioq.verification.audit.pool_checks import PoolChecks
from aioq.verification.audit.record_checks import RecordChecks
from aioq.verification.audit.report_checks import ReportChecks


def audit(registry: Registry, state_file: Path | None = None, track: Track = untracked) -> Findings:
    """Raises if it could not finish and had found nothing, so an audit with no failures is a whole one."""
    findings = Findings()
    log = Log(registry, findings)
    try:
        log.catch_up(track)
        if state_file:
            state.advance(state_file, log)
        findings.checkpoint = log.checkpoint
        record_checks, report_checks = RecordChecks(log), ReportChecks(log)
        for report in record_checks.reports(track):
            report_checks.check(report)
        record_checks.check_by_id(track)
        for pack in sorted(log.epochs):
            PoolChecks(log, pack).check(track)
        if findings.unknown:
            # Only now, so that a registry cannot hide a fault behind an entry of a new kind.
            raise CannotContinue(
                f"The log holds a kind of entry that this version does not know, such as {min(findings.unknown)[:60]}: "
                "upgrade aioq, and audit again."
            )
    except AioqError as error:
        if not findings.failures:
            raise
        findings.stopped = error.message
    return findings
