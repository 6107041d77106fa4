"""What a run needs of whoever scores it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from aioq.errors import Invalid
from aioq.formats.canonical import Document
from aioq.runner.folder import PaperFolder
from aioq.runner.output.screen import Screen
from aioq.runner.plan import Plan
from aioq.runner.results import ScoredPaper
from aioq.runner.settings import Settings


class ArmAnswers(NamedTuple):
    texts: Mapping[str, str]
    conditions: Document

    def document(self) -> dict[str, Any]:
        answers = [{"itemId": item_id, "response": text} for item_id, text in self.texts.items()]
        return {"conditions": self.conditions, "answers": answers}


class Scorer(ExitStack, ABC):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.screen = screen

    @abstractmethod
    def find_pack(self, settings: Settings) -> str:
        """The pack's id as the scorer spells it, once it is known to suit the run."""

    @abstractmethod
    def guide(self, pack: str) -> str: ...

    @abstractmethod
    def confirm(self, plan: Plan, left: Sequence[PaperFolder], *, yes: bool) -> None:
        """Says what the run will do. If it publishes, this returns only when the user agrees."""

    def check_identity(self, settings: Settings) -> None:
        """Refuses, before anything is asked, names that would be refused only with the answers."""

    def has_expired(self, paper: Document) -> bool:
        return False

    @abstractmethod
    def start(self, settings: Settings) -> Document:
        """A new paper."""

    @abstractmethod
    def submission(self, settings: Settings, paper: Document, arms: Sequence[ArmAnswers]) -> Document: ...

    @abstractmethod
    def submit(self, paper_folder: PaperFolder) -> Document:
        """The result of the folder's submission. It is safe to repeat."""

    @abstractmethod
    def checked(self, paper_folder: PaperFolder) -> ScoredPaper:
        """The folder's result, once it is known to be that of this paper."""


def check_language(settings: Settings, items: Sequence[Document]) -> None:
    languages = sorted({tag.lower() for item in items for tag, text in item["scenario"].items() if text.strip()})
    if settings.language not in languages and not settings.baseline:
        raise Invalid(f"The pack has no items in {settings.language!r}. Give --language {' or '.join(languages)}.")
