"""Scoring on this machine, with the registry's own code. Nothing is published."""

from collections.abc import Sequence
from typing import Any

from aioq.banks.private import PrivateBank, bank_from_files, bank_from_registry, study_paper
from aioq.errors import Invalid
from aioq.formats.canonical import Document
from aioq.runner.folder import PAPER, RUNS, STUDY, SUBMISSION, PaperFolder, items_of
from aioq.runner.output.screen import Screen
from aioq.runner.plan import Plan
from aioq.runner.registry_client import RegistryClient
from aioq.runner.results import ScoredPaper
from aioq.runner.scorers.base import ArmAnswers, Scorer, check_language
from aioq.runner.settings import Settings, is_address
from aioq.scoring.points import SCORER_VERSION, Result
from aioq.scoring.study import Arm, study_figures


class PrivateScorer(Scorer):
    def __init__(self, settings: Settings, screen: Screen) -> None:
        super().__init__(screen)
        self._locations, self._pack = settings.bank or [], settings.pack
        self._registry: RegistryClient | None = None
        self._bank: PrivateBank | None = None

    @property
    def bank(self) -> PrivateBank:
        """Read only for a new paper. A resumed run goes on with its own copy, whatever became of the files."""
        if self._bank is None and is_address(self._locations[0]):
            self._registry = self.enter_context(RegistryClient(self._locations[0], self.screen.say))
            self._bank = bank_from_registry(self._registry, self._registry.gate_a(self._pack, "--bank")["packId"])
        elif self._bank is None:
            self._bank = bank_from_files(self._locations, self._pack)
        return self._bank

    def find_pack(self, settings: Settings) -> str:
        for note in self.bank.notes:
            # With `--bank .` the earlier runs are among the files that are skipped.
            if f"/{RUNS}/" not in note:
                self.screen.say(note, "dim")
        check_language(settings, items_of(self.bank.paper))
        return self.bank.paper["packId"]

    def guide(self, pack: str) -> str:
        if guide := self._registry.guide(pack) if self._registry else self.bank.guide:
            return guide
        raise Invalid("--paired needs the pack's guide. Give the pack file with another --bank, or give --context.")

    def confirm(self, plan: Plan, left: Sequence[PaperFolder], *, yes: bool) -> None:
        [paper_folder] = left
        paper = paper_folder.read(PAPER) if paper_folder.has(PAPER) else self.bank.paper
        self.screen.say("This study is private: it is scored on this machine, and nothing is published.")
        if requests := plan.requests(paper_folder, len(items_of(paper))):
            self.screen.say(requests)

    def start(self, settings: Settings) -> Document:
        return self.bank.paper

    def submission(self, settings: Settings, paper: Document, arms: Sequence[ArmAnswers]) -> Document:
        return {"arms": [model | arm.document() for model, arm in zip(settings.models(), arms, strict=True)]}

    def submit(self, paper_folder: PaperFolder) -> Document:
        paper = paper_folder.read(PAPER)
        keyed = study_paper(paper)
        scored = [keyed.score(Arm.submitted(sent)) for sent in paper_folder.read(SUBMISSION)["arms"]]
        basis = {name: paper[name] for name in ("packId", "packVersion", "bankSha256", "layerWeights")}
        return {
            "study": {"scorerVersion": SCORER_VERSION, **basis, **study_figures(keyed, scored)},
            "perItem": [[_item_result(*entry) for entry in arm.results.items()] for arm in scored],
        }

    def checked(self, paper_folder: PaperFolder) -> ScoredPaper:
        scored = ScoredPaper.read(paper_folder)
        paper_folder.write(STUDY, scored.result["study"])
        return scored


def _item_result(item_id: str, result: Result) -> dict[str, Any]:
    return {"itemId": item_id, **{name: value for name, value in result._asdict().items() if name != "exact"}}
