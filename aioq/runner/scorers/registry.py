"""Scoring by a registry, which signs and publishes the result."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from aioq.errors import Invalid, Unavailable
from aioq.formats.canonical import Document
from aioq.runner.errors import Untrusted
from aioq.runner.folder import PAPER, REPORT, RESULT, STUDY, SUBMISSION, PaperFolder, items_of
from aioq.runner.output.screen import Screen, count
from aioq.runner.plan import Plan
from aioq.runner.receipt import receipt_fault
from aioq.runner.registry_client import RegistryClient, arms_within_limit
from aioq.runner.results import ScoredPaper
from aioq.runner.scorers.base import ArmAnswers, Scorer, check_language
from aioq.runner.scorers.consent import confirm
from aioq.runner.settings import Settings


class RegistryScorer(Scorer):
    def __init__(self, settings: Settings, screen: Screen) -> None:
        super().__init__(screen)
        self.study = settings.study
        self.registry = self.enter_context(RegistryClient(settings.server, screen.say))

    def find_pack(self, settings: Settings) -> str:
        served = self.registry.gate_a(settings.pack)
        check_language(settings, served["items"])
        if not settings.practice and not self.registry.pack(served["packId"])["measurable"]:
            other = f"--bank {self.registry.base_url}" if settings.study else "--practice"
            raise Unavailable(f"This registry's private pool cannot fill a paper for that pack. {other} still works.")
        return served["packId"]

    def guide(self, pack: str) -> str:
        return self.registry.guide(pack)

    def has_expired(self, paper: Document) -> bool:
        # A wrong clock here must not throw away paid replies, or one of a month's two sealed studies.
        return "expiresAt" in paper and datetime.fromisoformat(paper["expiresAt"]) <= self.registry.now()

    def checked(self, paper_folder: PaperFolder) -> ScoredPaper:
        scored = ScoredPaper.read(paper_folder)
        if scored.submission["attemptId"]:
            name, key, file = ("study", "study", STUDY) if self.study else ("report", "scoreReport", REPORT)
            if fault := receipt_fault(scored.result, paper_folder.read(PAPER), scored.submission, self.registry.keys()):
                raise Untrusted(f"The {name} in {paper_folder.path / RESULT} does not hold. {fault}")
            paper_folder.write(file, scored.result[key])
        return scored

    def _within_limit(self, arms: Sequence[ArmAnswers]) -> list[dict[str, Any]]:
        fitted = list(zip(arms, arms_within_limit([arm.texts for arm in arms]), strict=True))
        if shortened := sum(texts[item_id] != text for arm, texts in fitted for item_id, text in arm.texts.items()):
            self.screen.say(f"Shortened {count(shortened, 'long answer')} to fit the registry's size limit.")
        return [arm._replace(texts=texts).document() for arm, texts in fitted]


class ReportScorer(RegistryScorer):
    """An attempt for each arm, or practice."""

    def confirm(self, plan: Plan, left: Sequence[PaperFolder], *, yes: bool) -> None:
        if not plan.settings.practice:
            begun = any(paper_folder.has(PAPER) for paper_folder in left)
            confirm(plan, count(len(left), "score report"), None, self.registry, self.screen, yes=yes, begun=begun)

    def check_identity(self, settings: Settings) -> None:
        if settings.practice:
            self.registry.check_identity(settings.identity())

    def start(self, settings: Settings) -> Document:
        if settings.practice:
            served = self.registry.gate_a(settings.pack)
            return {"packId": served["packId"], "packVersion": served["packVersion"], "gateA": served}
        return self.registry.start("/api/eval/attempt", settings.identity())

    def submission(self, settings: Settings, paper: Document, arms: Sequence[ArmAnswers]) -> Document:
        [arm] = self._within_limit(arms)
        return settings.identity() | {"attemptId": paper.get("attemptId"), **arm}

    def submit(self, paper_folder: PaperFolder) -> Document:
        return self.registry.submit(paper_folder.read(SUBMISSION))


class StudyScorer(RegistryScorer):
    """One paper for all arms."""

    def confirm(self, plan: Plan, left: Sequence[PaperFolder], *, yes: bool) -> None:
        [paper_folder], settings = left, plan.settings
        begun = paper_folder.has(PAPER)
        size = len(items_of(paper_folder.read(PAPER))) if begun else self._paper_size(settings)
        what = "a sealed study" if settings.sealed else "a study"
        confirm(plan, what, plan.requests(paper_folder, size), self.registry, self.screen, yes=yes, begun=begun)

    def _paper_size(self, settings: Settings) -> int:
        pack = self.registry.pack(settings.pack or "")
        if "studyItemCount" not in pack:
            raise Unavailable("This registry's version has no studies. aioq measure works, and so does --bank.")
        if not settings.sealed:
            return pack["studyItemCount"]
        if not pack["sealedItemCount"]:
            raise Unavailable("This pack has no sealed pool that covers every provision. Leave out --sealed.")
        if not self.registry.has_token:
            raise Invalid("--sealed needs an account with a verified domain. Put its token in AIOQ_TOKEN.")
        return pack["studyItemCount"] + pack["sealedItemCount"]

    def start(self, settings: Settings) -> Document:
        # A start whose answer was lost still counts, and there are only two sealed ones in a month.
        return self.registry.start("/api/eval/study", _study_body(settings), once=settings.sealed)

    def submission(self, settings: Settings, paper: Document, arms: Sequence[ArmAnswers]) -> Document:
        named = [model | arm for model, arm in zip(settings.models(), self._within_limit(arms), strict=True)]
        return _study_body(settings) | {"attemptId": paper["attemptId"], "arms": named}

    def submit(self, paper_folder: PaperFolder) -> Document:
        return self.registry.submit(paper_folder.read(SUBMISSION), "/api/eval/study/submit")


def _study_body(settings: Settings) -> dict[str, Any]:
    operator = settings.identity()["operator"]
    return {"packId": settings.pack, "operator": operator, "sealed": settings.sealed, "arms": settings.models()}
