"""Private pools: each commitment is the logged one, and what left a pool is published as it was committed."""

from datetime import UTC, datetime

from aioq.errors import Invalid
from aioq.formats.canonical import Document, jcs_sha256
from aioq.formats.commitment import item_hash
from aioq.formats.periods import CLOCK_SKEW, EMBARGO
from aioq.verification.audit.log import Committed, Log, Track


class PoolChecks:
    """One pack's pool, followed through its epochs."""

    def __init__(self, log: Log, pack: str) -> None:
        self.log, self.findings, self.pack = log, log.findings, pack
        self.hashes: dict[str, str] = {}
        # None while an epoch's commitment cannot be read.
        self.members: set[str] | None = set()
        self.left_at: dict[str, datetime] = {}

    def check(self, track: Track) -> None:
        now, epochs = datetime.now(UTC), sorted(self.log.epochs[self.pack].items())
        for number, committed in track(epochs, f"Checking the pools of {self.pack}", len(epochs)):
            before, self.members = self.members, None
            with self.findings.checking("pools", f"{self.pack}@{number}"):
                self._follow(before or set(), self._commitment(number, committed), committed.logged_at)
                if committed.logged_at > now + CLOCK_SKEW:
                    raise Invalid("It is dated in the future, which puts off publication. Is your own clock right?")
                self.findings.counts["commitments"] += 1
        with self.findings.checking("variants", f"the retired variants of {self.pack}"):
            retired = self.log.registry.get(f"/content/bench-items/{self.pack}.gateb-retired.json")["items"]
            self._check_retired(retired, now)

    def _commitment(self, number: int, committed: Committed) -> list[Document]:
        document = self.log.registry.get(f"/content/bench-items/{self.pack}.gateb-commitment.json", epoch=number)
        if not jcs_sha256(document["hashes"]) == document["snapshotSha256"] == committed.sha256:
            raise Invalid("The commitment that is served is not the one that was logged.")
        key = self.log.keys.get(document["signatureKeyId"])
        if key is None or key.legacy_only or not key.verifies(document["signature"], committed.sha256.encode()):
            raise Invalid("No key of the registry signed this commitment.")
        return document["hashes"]

    def _follow(self, before: set[str], entries: list[Document], logged_at: datetime) -> None:
        members = set()
        for entry in entries:
            members.add(variant := str(entry["id"]))
            self.left_at.pop(variant, None)
            if self.hashes.setdefault(variant, entry["sha256"]) != entry["sha256"]:
                self.findings.add("variants", variant, "It was committed again with other contents.")
        self.left_at |= dict.fromkeys(before - members, logged_at)
        self.members = members

    def _check_retired(self, retired: list[Document], now: datetime) -> None:
        published = set()
        for item in retired:
            published.add(variant := str(item["id"]))
            with self.findings.checking("variants", variant):
                # Only the commitments say what was in a pool: `imported` is the registry's own word.
                if variant not in self.hashes:
                    self.findings.counts["uncommittedVariants"] += 1
                elif item_hash(item) != self.hashes[variant]:
                    raise Invalid("It is published with other contents than were committed.")
                elif variant in (self.members or ()):
                    raise Invalid("Its key is published, but it is still in the pool.")
                else:
                    self.findings.counts["retiredVariants"] += 1
        for variant in sorted(self.left_at.keys() - published):
            if now - self.left_at[variant] > EMBARGO + CLOCK_SKEW:
                when = self.left_at[variant].isoformat(timespec="minutes")
                self.findings.add("variants", variant, f"It left the pool at {when}, and is still not published.")
            else:
                self.findings.counts["embargoedVariants"] += 1
