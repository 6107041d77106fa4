"""Checks the records and withdrawals that a registry serves against its log."""

import secrets
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, urlsplit

import orjson

from aioq.errors import Invalid, NotFound
from aioq.formats import records
from aioq.formats.canonical import Document, jcs_sha256, sha256_hex
from aioq.formats.jsonfile import parse_json
from aioq.verification.audit.log import Log, Track
from aioq.verification.audit.signed_lines import checked_lines
from aioq.verification.contents import Contents, contents_of
from aioq.verification.copies import copies_agree

# Records that are also fetched by id, in case the export alone is honest.
SAMPLE = 200


class RecordChecks:
    def __init__(self, log: Log) -> None:
        self.log, self.registry, self.findings = log, log.registry, log.findings
        # What is logged later may or may not make it into the export.
        self.due = list(log.records)
        self.exported: set[str] = set()
        self.failed: set[str] = set()

    def reports(self, track: Track) -> Iterator[Document]:
        """Checks each line of the export, and yields the score reports and studies that hold."""
        export = self.registry.lines("/api/certifications/registry.jsonl")
        lines = checked_lines(export, lambda: self.log.keys, len(self.due))
        for number, (line, confirmed) in enumerate(track(lines, "Checking records", len(self.due)), 1):
            with self.findings.checking("records", f"line {number} of registry.jsonl"):
                document = orjson.loads(line) if confirmed else parse_json(line, "It")
                if self._logged_as_unknown(document):
                    continue
                served = contents_of(document)
                if served.record is not document:
                    raise Invalid("It wraps a record in fields that no signature covers.")
                if not self._check_line(served, confirmed) or served.hidden:
                    continue
                if records.names_unknown_kind(served.record):
                    self.findings.unknown.add(served.cert_id)
                elif records.document_type(served.record) != records.CERTIFICATE:
                    yield served.record

    def _logged_as_unknown(self, document: Any) -> bool:
        match document:
            case {"certId": str(cert_id)} if not records.CERT_ID.fullmatch(cert_id):
                if cert_id not in self.log.records:
                    self.log.catch_up()
                return cert_id in self.findings.unknown
        return False

    def _check_line(self, served: Contents, confirmed: str | None) -> bool:
        cert_id = served.cert_id
        with self.findings.checking("records", cert_id):
            if cert_id in self.exported:
                raise Invalid("The export has it twice.")
            self.exported.add(cert_id)
            self._check_record(served, confirmed)
            if served.hidden:
                self._check_withdrawal(cert_id, served.withdrawal, known=0)
                self.findings.counts["hiddenRecords"] += 1
            self.findings.counts["records"] += 1
            return True
        self.failed.add(cert_id)
        return False

    def _check_record(self, served: Contents, confirmed: str | None = None) -> None:
        """`confirmed` is the hash of its signed message, if its form and signature are known to hold."""
        if served.cert_id not in self.log.records:
            self.log.catch_up()
        if (logged := self.log.records.get(served.cert_id)) is None:
            raise Invalid("It is served, but was never logged.")
        if confirmed == logged.sha256:
            return
        message = b"" if served.hidden else records.signed_message(served.record)
        if (served.sha256() if served.hidden else sha256_hex(message)) != logged.sha256:
            raise Invalid("It is not the record that was logged under this id.")
        if served.hidden:
            return
        if fault := records.signature_fault(served.record, self.log.keys, message):
            raise Invalid(fault)
        if len(served.record) > len(records.signed_fields(served.record)) + len(records.SIGNATURE_KEYS):
            raise Invalid("It is served with fields that its signature does not cover.")
        if not copies_agree(served):
            raise Invalid("What is served around it disagrees with what was signed.")

    def _check_withdrawal(self, cert_id: str, withdrawal: Any, known: int) -> None:
        """`known` withdrawals of the record were logged before it was asked for. It must show the last, or a later."""
        if withdrawal is None:
            if known:
                raise Invalid("A withdrawal was logged, but it is served without one.")
            return
        sha256 = jcs_sha256(withdrawal)
        if sha256 not in self.log.withdrawals.get(cert_id, []):
            self.log.catch_up()
        if cert_id not in self.log.withdrawals:
            raise Invalid("It is served as withdrawn, but no withdrawal was logged.")
        if sha256 not in self.log.withdrawals[cert_id][max(known - 1, 0) :]:
            raise Invalid("Its withdrawal is not the one that was logged last.")

    def _listed_as_withdrawn(self) -> set[str]:
        listed: set[str] = set()
        query = {"status": "withdrawn", "limit": "100"}
        with self.findings.checking("withdrawals", "the list of withdrawn records"):
            while True:
                page, before = self.registry.get("/api/certifications/registry", **query), len(listed)
                listed.update(str(result["certId"]) for result in page["results"])
                if page["next"] is None:
                    break
                if len(listed) > len(self.log.records):
                    self.log.catch_up()
                if not before < len(listed) <= len(self.log.records):
                    raise Invalid("It does not end.")
                query["cursor"] = parse_qs(urlsplit(page["next"]).query)["cursor"][0]
        return listed

    def check_by_id(self, track: Track) -> None:
        """After the export: fetches what it lacked, everything withdrawn, and a random sample of the rest."""
        missing = {cert_id for cert_id in self.due if cert_id not in self.exported}
        listed = self._listed_as_withdrawn()
        withdrawn = listed | self.log.withdrawals.keys()
        sample = secrets.SystemRandom().sample(self.due, min(SAMPLE, len(self.due)))
        ids = sorted(missing.union(withdrawn, sample) - self.failed - self.findings.unknown)
        for cert_id in track(ids, "Fetching records by id", len(ids)):
            known, served = len(self.log.withdrawals.get(cert_id, [])), None
            with self.findings.checking("records", cert_id):
                served = self._fetch(cert_id)
                self._check_record(served)
                if cert_id in missing:
                    raise Invalid("It was logged, but is left out of the export.")
                self.findings.counts["fetchedById"] += 1
            if served and (served.withdrawal is not None or cert_id in withdrawn):
                with self.findings.checking("withdrawals", cert_id):
                    self._check_withdrawal(cert_id, served.withdrawal, known)
                    if served.withdrawal is None:
                        raise Invalid("It is listed as withdrawn, but no withdrawal was logged.")
                    self.findings.counts["withdrawals"] += 1

    def _fetch(self, cert_id: str) -> Contents:
        try:
            served = contents_of(self.registry.record(cert_id))
        except NotFound as error:
            raise Invalid("It was logged, but is not served.") from error
        if served.cert_id != cert_id:
            raise Invalid("Another record is served under its id.")
        return served
