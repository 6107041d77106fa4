"""What an audit found, and how much it looked at."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from aioq.errors import AioqError, Invalid, NotFound
from aioq.formats.canonical import Document
from aioq.formats.checkpoint import Checkpoint
from aioq.formats.jsonfile import well_formed

# Past this many the verdict is plain, and a registry could go on making more for ever.
MAX_FINDINGS = 10_000


class Finding(NamedTuple):
    check: str
    subject: str
    message: str


class CannotContinue(AioqError):
    code = "cannot_continue"


@dataclass
class Findings:
    failures: list[Finding] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    # The audit covers at least everything under this checkpoint.
    checkpoint: Checkpoint | None = None
    state_saved: bool = False
    # Why the audit ended early.
    stopped: str | None = None
    # The leaves and records of a kind that this version does not know. They are passed over.
    unknown: set[str] = field(default_factory=set)

    def add(self, check: str, subject: str, message: str) -> None:
        self.failures.append(Finding(check, subject[:200], message[:500]))
        if len(self.failures) >= MAX_FINDINGS:
            raise CannotContinue(f"It stops at {MAX_FINDINGS:,} findings.")

    @contextmanager
    def checking(self, check: str, subject: str) -> Iterator[None]:
        """A wrong, malformed or missing answer is a finding. No answer at all is none, and ends the audit."""
        try:
            with well_formed("What the registry serves"):
                yield
        except Invalid as error:
            self.add(check, subject, error.message)
        except NotFound:
            self.add(check, subject, "The registry does not serve it.")

    def document(self) -> Document:
        checkpoint = self.checkpoint
        return {
            "holds": not self.failures,
            "checkpoint": checkpoint and checkpoint._asdict() | {"root": checkpoint.root.hex()},
            "counts": dict(self.counts),
            "findings": [finding._asdict() for finding in self.failures],
            "stateSaved": self.state_saved,
            "stopped": self.stopped,
        }
