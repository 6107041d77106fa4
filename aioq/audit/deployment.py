"""The audit's steps, in order."""

from pathlib import Path

from aioq.audit import state
from aioq.audit.findings import Findings
from aioq.audit.grounds import Grounds
from aioq.audit.log import Log, Track, untracked
from aioq.audit.pools import Pool
from aioq.audit.served import Served
from aioq.client import Registry
from aioq.errors import AioqError


def audit(registry: Registry, state_file: Path | None = None, track: Track = untracked) -> Findings:
    """Raises if it could not finish and had found nothing, so an audit with no failures is a whole one."""
    findings = Findings()
    log = Log(registry, findings)
    try:
        log.catch_up(track)
        if state_file:
            state.advance(state_file, log)
        findings.checkpoint = log.checkpoint
        served, grounds = Served(log), Grounds(log)
        for report in served.reports(track):
            grounds.check(report)
        served.check_by_id(track)
        for pack in sorted(log.epochs):
            Pool(log, pack).check(track)
    except AioqError as error:
        if not findings.failures:
            raise
        findings.stopped = error.message
    return findings
