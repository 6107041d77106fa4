"""Checks what reports and studies rest on: a pool committed before, a published Gate A, and their own figures."""

from functools import lru_cache

from aioq.errors import Invalid, NotFound
from aioq.formats import records
from aioq.formats.canonical import Document, jcs_sha256, moment
from aioq.formats.periods import EMBARGO
from aioq.verification.audit.log import Log
from aioq.verification.checks import check_band, load_reference
from aioq.verification.study_checks import check_study


class ReportChecks:
    def __init__(self, log: Log) -> None:
        self.log, self.findings = log, log.findings
        # Reports come in order of time, so few epochs and revisions are in use at once.
        self._gate_a_sha256 = lru_cache(maxsize=1024)(self._hash_gate_a)
        self._reference = lru_cache(maxsize=16)(self._load_reference)

    def check(self, report: Document) -> None:
        cert_id = report["certId"].upper()
        with self.findings.checking("epochs", cert_id):
            self._check_epoch(report, self.log.records[cert_id].position)
            self.findings.counts["reports"] += 1
        if records.document_type(report) == records.STUDY:
            with self.findings.checking("studies", cert_id):
                check_study(report)
                self.findings.counts["studies"] += 1
            return
        with self.findings.checking("bands", cert_id):
            if check_band(report, self._reference):
                self.findings.counts["bandedReports"] += 1

    def _check_epoch(self, report: Document, position: int) -> None:
        pack, conditions = report["packId"], report["conditions"]
        number, epochs = conditions["bankEpoch"], self.log.epochs.get(pack, {})
        name, committed = f"{pack}@{number}", epochs.get(number)
        if committed is None or committed.position > position:
            raise Invalid(f"The commitment of {name} was not logged before it.")
        if committed.sha256 != conditions["poolSnapshotSha256"]:
            raise Invalid(f"Its pool is not the one that was committed as {name}.")
        if (successor := epochs.get(number + 1)) and moment(report["issuedAt"]) - successor.logged_at > EMBARGO:
            raise Invalid(f"It was issued over 25 hours after {name} was replaced, when no attempt on it was open.")
        if self._gate_a_sha256(pack, number) != conditions["gateASha256"]:
            raise Invalid(f"The published Gate A of {name} is not the one that it was scored on.")

    def _hash_gate_a(self, pack: str, number: int) -> str:
        try:
            bank = self.log.registry.get(f"/content/standards-packs/item-banks/{pack}.public.json", epoch=number)
        except NotFound as error:
            raise Invalid(f"The Gate A of {pack}@{number} is not published.") from error
        return jcs_sha256(bank["items"])

    def _load_reference(self, sha256: str) -> Document:
        return load_reference(self.log.registry.reference, sha256)
