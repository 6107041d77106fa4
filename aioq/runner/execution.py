"""Carrying out a plan. Every step looks in the run folder first, so a resumed run is the same code."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from aioq.errors import AttemptExpired
from aioq.formats.canonical import Document
from aioq.runner.endpoint import truncation
from aioq.runner.endpoint.address import Address
from aioq.runner.endpoint.client import Endpoint
from aioq.runner.errors import Unfinished
from aioq.runner.folder import PAPER, PROMPTS, RESULT, SUBMISSION, ArmFolder, PaperFolder, items_of
from aioq.runner.models.asking import Model, ask_all
from aioq.runner.models.baselines import baseline_answer
from aioq.runner.models.event_loop import together, wait_for
from aioq.runner.models.functions import FunctionModel
from aioq.runner.output.screen import Screen, count
from aioq.runner.plan import Plan
from aioq.runner.prompts import build_prompt
from aioq.runner.reply import INCOMPLETE, Reply
from aioq.runner.scorers.base import ArmAnswers, Scorer
from aioq.runner.settings import AGAINST


class Execution(ExitStack):
    def __init__(self, plan: Plan, scorer: Scorer, screen: Screen) -> None:
        super().__init__()
        self.plan, self.settings, self.scorer, self.screen = plan, plan.settings, scorer, screen
        self._models: dict[str, Model] = {}

    def probed(self) -> dict[str, Model]:
        """Each arm's model. The two arms of a pair have the same one."""
        if self.plan.models and not self._models:
            last = self._open(self.settings.arms[-1])
            self._models = {arm: self._open(arm) if arm == AGAINST else last for arm in self.settings.arms}
            with self.screen.status("Probing the endpoint"):
                wait_for(together(*(model.probe(self.plan.context) for model in dict.fromkeys(self._models.values()))))
        return self._models

    def _open(self, arm: str) -> Model:
        source = self.plan.models[arm]
        settings = replace(self.settings, model=self.settings.against_model) if arm == AGAINST else self.settings
        model: Model = (
            Endpoint(source, settings, self.screen.retrying, against=arm == AGAINST)
            if isinstance(source, Address)
            else FunctionModel(source, settings)
        )
        self.callback(lambda: wait_for(model.close()))
        return model

    def complete(self, paper_folders: list[PaperFolder]) -> None:
        """One round. No arm is submitted until all are whole."""
        if writing := [paper_folder for paper_folder in paper_folders if not paper_folder.has(SUBMISSION)]:
            self._give_up_expired(writing)
            for paper_folder in writing:
                self._start(paper_folder)
            self._answer(writing)
            self._refuse_gaps(writing)
            for paper_folder in writing:
                self._save_submission(paper_folder)
        waiting = [paper_folder for paper_folder in paper_folders if not paper_folder.has(RESULT)]
        if expired := [paper_folder for paper_folder in waiting if not self._submit(paper_folder)]:
            raise _expiry(expired)

    def _give_up_expired(self, paper_folders: list[PaperFolder]) -> None:
        started = [paper_folder for paper_folder in paper_folders if paper_folder.has(PAPER)]
        if any(self.scorer.has_expired(paper_folder.read(PAPER)) for paper_folder in started):
            raise _expiry(started)

    def _start(self, paper_folder: PaperFolder) -> None:
        if not paper_folder.has(PAPER):
            self.probed()
            paper_folder.write(PAPER, self.scorer.start(self.settings))
        for arm in paper_folder.arms:
            if self.plan.models and not arm.has(PROMPTS):
                language, context = self.settings.language, self.plan.context_of(arm.arm)
                items = items_of(paper_folder.read(PAPER))
                arm.write(PROMPTS, {item["id"]: build_prompt(item, language, context) for item in items})

    def _gaps(self, paper_folders: list[PaperFolder]) -> Iterator[tuple[ArmFolder, Document, Reply]]:
        """The items that have no answer yet, each with the reason."""
        asked = "function" if self.settings.functions else "endpoint"
        unasked = Reply("failed", fault=f"not asked, since the {asked} kept failing")
        for paper_folder in paper_folders:
            items = items_of(paper_folder.read(PAPER))
            for arm in paper_folder.arms:
                replies = arm.replies(self.settings.max_tokens)
                for item in items:
                    if not self.plan.accepts(reply := replies.get(item["id"], unasked)):
                        yield arm, item, reply

    def _answer(self, paper_folders: list[PaperFolder]) -> None:
        if self.settings.baseline:
            for arm, item, _ in self._gaps(paper_folders):
                arm.record(item["id"], {}, Reply("answered", baseline_answer(self.settings.baseline, item)))
        elif left := [(arm, item["id"]) for arm, item, _ in self._gaps(paper_folders)]:
            self._ask(paper_folders, left)

    def _ask(self, paper_folders: list[PaperFolder], left: list[tuple[ArmFolder, str]]) -> None:
        models = self.probed()
        prompts = {arm.arm: arm.read(PROMPTS) for paper_folder in paper_folders for arm in paper_folder.arms}
        questions = [((arm, item_id), models[arm.arm], prompts[arm.arm][item_id]) for arm, item_id in left]
        total, repeat = sum(map(len, prompts.values())), self.settings.repeat
        label = f"Round {paper_folders[0].number} of {repeat}" if repeat > 1 else "Measuring"
        with self.screen.progress(label, total - len(left), total) as advance:

            def save(key: tuple[ArmFolder, str], reply: Reply) -> None:
                arm, item_id = key
                arm.record(item_id, models[arm.arm].parameters, reply)
                advance()

            wait_for(ask_all(questions, self.settings.concurrency, save))

    def _refuse_gaps(self, paper_folders: list[PaperFolder]) -> None:
        gaps = [(arm.arm, reply) for arm, _, reply in self._gaps(paper_folders)]
        if not gaps:
            return
        outcomes, ways = {reply.outcome for _, reply in gaps}, []
        if "cut-off" in outcomes:
            limit = min(4 * (self.settings.max_tokens or 2048), 10**9)
            why = "Or raise the limit. One limit is signed for all the answers, so every item is asked again"
            ways.append((why, f"--max-tokens {limit}"))
        if outcomes & INCOMPLETE.keys():
            ways.append(("Or have the incomplete replies scored as they stand, mostly as 0", "--accept-incomplete"))
        names = {arm: f"{self.settings.model_of(arm)['modelName']}: " for arm in self.settings.arms}
        tally = Counter(names[arm] * (AGAINST in names) + reply.cause for arm, reply in gaps)
        causes = [f"  {n} × {cause}" for cause, n in tally.most_common(6)]
        if any(truncation.is_truncated(reply) for _, reply in gaps):
            causes.append(truncation.ADVICE)
        what = "This round was not submitted" if self.settings.repeat > 1 else "Nothing was submitted"
        what = "Nothing was scored" if self.settings.bank else what
        errors = (model.first_error for model in self._models.values() if isinstance(model, FunctionModel))
        if first_error := next(filter(None, errors), None):
            causes.append(f"The first exception: {first_error!r}"[:300])
        message = "\n".join([f"{what}: there is no answer to {count(len(gaps), 'item')}.", *causes])
        raise Unfinished(message, *ways) from first_error

    def _save_submission(self, paper_folder: PaperFolder) -> None:
        """From here on the answers and their conditions are fixed, whatever a resume asks for."""
        paper, arms = paper_folder.read(PAPER), []
        for arm in paper_folder.arms:
            replies = arm.replies(self.settings.max_tokens)
            texts = {item["id"]: replies[item["id"]].text for item in items_of(paper)}
            arms.append(ArmAnswers(texts, self.plan.conditions(arm.arm)))
        paper_folder.write(SUBMISSION, self.scorer.submission(self.settings, paper, arms))

    def _submit(self, paper_folder: PaperFolder) -> bool:
        try:
            paper_folder.write(RESULT, self.scorer.submit(paper_folder))
        except AttemptExpired:
            return False
        return True


def _expiry(paper_folders: list[PaperFolder]) -> Unfinished:
    for paper_folder in paper_folders:
        paper_folder.set_aside()
    return Unfinished(
        "The attempt expired: a registry keeps one open for 24 hours, and its answers can no longer be submitted.\n"
        "They stay in the run folder. Resuming starts a new attempt, with a new paper, and asks every item again."
    )
