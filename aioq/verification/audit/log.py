"""The auditor's own copy of the log: its tree, and the little of each leaf that the other checks need."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from aioq.client import Registry
from aioq.errors import Invalid, Unavailable
from aioq.formats.canonical import Document, jcs, moment
from aioq.formats.checkpoint import Checkpoint, open_checkpoint
from aioq.formats.merkle import Tree
from aioq.formats.records import CERT_ID
from aioq.verification.audit.findings import CannotContinue, Findings
from aioq.verification.checks import Keys

PAGE = 1000
_EPOCH = re.compile(r"([a-z0-9-]{1,80})@([1-9][0-9]{0,9})")

# Yields the steps of a task, which has a name and a length, and may show how far it is.
Track = Callable[[Iterable[Any], str, int], Iterable[Any]]


def untracked(steps: Iterable[Any], name: str, total: int) -> Iterable[Any]:
    return steps


class Logged(NamedTuple):
    position: int
    sha256: str


class Committed(NamedTuple):
    position: int
    sha256: str
    logged_at: datetime


class Log:
    """Whatever a registry serves is already in its log. So before calling a thing unlogged, `catch_up`."""

    def __init__(self, registry: Registry, findings: Findings) -> None:
        self.registry, self.findings = registry, findings
        self.tree = Tree()
        self.note = ""
        self.checkpoint = Checkpoint("", 0, self.tree.root())
        self.keys: Keys = {}
        # Whether the leaves read so far give the signed root.
        self.sound = True
        self.records: dict[str, Logged] = {}
        self.withdrawals: dict[str, list[str]] = {}
        self.epochs: defaultdict[str, dict[int, Committed]] = defaultdict(dict)

    def catch_up(self, track: Track = untracked) -> None:
        note = self.registry.read("/api/log/checkpoint").decode(errors="replace")
        if self.note and note == self.note:
            return
        # After the checkpoint, so that the keys include one that was rotated in meanwhile.
        self.keys = self.registry.keys()
        last = self.checkpoint
        try:
            checkpoint = open_checkpoint(note, self.keys)
            if self.note and (checkpoint.origin != last.origin or checkpoint.size < last.size):
                raise Invalid("The log shrank or changed its origin during the audit.")
        except Invalid as error:
            self.findings.add("log", "checkpoint", error.message)
            raise CannotContinue("The other checks need a checkpoint that holds.") from error
        self.note, self.checkpoint = note, checkpoint
        starts = range(last.size, checkpoint.size, PAGE)
        for start in track(starts, "Reading the log", len(starts)):
            self._read_page(start, min(PAGE, checkpoint.size - start))
        if self.sound and (self.tree.size, self.tree.root()) != (checkpoint.size, checkpoint.root):
            self.sound = False
            self.findings.add("log", "checkpoint", "The leaves that are served do not give the signed root.")
            with self.findings.checking("log", "consistency proof"):
                self._name_first_wrong_leaf()

    def _entries(self, start: int, count: int) -> list[Document]:
        return list(self.registry.get("/api/log/entries", start=start, count=count)["entries"])

    def _read_page(self, start: int, count: int) -> None:
        leaves = []
        with self.findings.checking("log", f"leaves {start} to {start + count - 1}"):
            leaves = self._entries(start, count)
            if len(leaves) != count:
                raise Invalid(f"The registry serves {len(leaves)} of these {count}.")
        if not leaves:
            raise CannotContinue("The other checks need the log's leaves.")
        for index, leaf in enumerate(leaves[:count], start):
            with self.findings.checking("log", f"leaf {index}"):
                self.tree.append(jcs(leaf))
                self._note_leaf(index, leaf)

    def _note_leaf(self, index: int, leaf: Document) -> None:
        match leaf:
            case {"kind": "record", "id": str(cert_id), "sha256": str(sha256)}:
                if self.records.setdefault(cert_id, Logged(index, sha256)).position != index:
                    raise Invalid(f"It logs {cert_id} a second time.")
                if not CERT_ID.fullmatch(cert_id):
                    self.findings.unknown.add(cert_id)
            case {"kind": "withdrawal", "id": str(cert_id), "sha256": str(sha256)}:
                if cert_id not in self.records:
                    raise Invalid(f"It withdraws {cert_id}, which was not logged.")
                self.withdrawals.setdefault(cert_id, []).append(sha256)
            case {"kind": "commitment", "id": str(name), "sha256": str(sha256)} if parts := _EPOCH.fullmatch(name):
                epochs, number = self.epochs[parts[1]], int(parts[2])
                due = next(reversed(epochs), 0) + 1
                epochs.setdefault(number, Committed(index, sha256, moment(leaf["loggedAt"])))
                if number != due:
                    raise Invalid(f"It logs {name}, where epoch {due} was due.")
            case {"kind": str(kind)} if kind not in ("record", "withdrawal", "commitment"):
                self.findings.unknown.add(f"leaf {index}")
            case _:
                raise Invalid("It is not a record, a withdrawal or a commitment.")

    def _name_first_wrong_leaf(self) -> None:
        """Finds the shortest run of served leaves that the registry cannot prove its signed tree to begin with."""

        def unproven(size: int) -> bool:
            prefix = Checkpoint(self.checkpoint.origin, size, self.tree.root_at(size))
            return not self.registry.proves_extension(prefix, self.checkpoint)

        try:
            index = bisect_left(range(1, self.tree.size + 1), True, key=unproven)
        except Unavailable:
            # A registry that lost leaves may be unable to make proofs. The other checks can still say what is gone.
            return
        if index < self.tree.size:
            leaf = self._entries(index, 1)[0]
            self.findings.add("log", f"leaf {index}", f"This {leaf['kind']}, {leaf['id']}, is the first to differ.")
