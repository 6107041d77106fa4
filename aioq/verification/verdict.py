"""What each check on a record found."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from aioq.errors import Invalid
from aioq.formats.canonical import Document
from aioq.formats.jsonfile import well_formed
from aioq.phrases import Phrase


class Check(NamedTuple):
    name: str
    outcome: Literal["holds", "fails", "unchecked"]
    detail: str


@dataclass
class Verdict:
    cert_id: str
    checks: list[Check] = field(default_factory=list)
    # The signed fields, once the signature holds.
    signed: Document | None = None
    status: str | None = None

    @property
    def holds(self) -> bool:
        return all(check.outcome != "fails" for check in self.checks)

    @property
    def exit_code(self) -> int:
        return 2 if not self.holds else 0 if self.status in ("current", "valid") else 1

    def document(self) -> dict[str, Any]:
        return {
            "certId": self.cert_id,
            "holds": self.holds,
            "effectiveStatus": self.status if self.holds else None,
            "checks": [check._asdict() for check in self.checks],
            "record": self.signed if self.holds else None,
        }

    def passed(self, name: str, detail: str) -> None:
        self.checks.append(Check(name, "holds", detail))

    def skipped(self, name: str, detail: str) -> None:
        self.checks.append(Check(name, "unchecked", detail))

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        try:
            with well_formed(Phrase("The evidence")):
                yield
        except Invalid as error:
            self.checks.append(Check(name, "fails", error.message))
