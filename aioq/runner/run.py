"""A run from what was asked for to its checked results. The commands and the Python functions both call it."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aioq.errors import Invalid
from aioq.formats.canonical import jcs_sha256
from aioq.runner.endpoint.address import HIDDEN, Address, credential
from aioq.runner.execution import Execution
from aioq.runner.folder import PAPER, RESULT, SUBMISSION, PaperFolder, RunFolder, default_path
from aioq.runner.models.functions import ModelFunction
from aioq.runner.option_values import given_settings, read_headers, read_text
from aioq.runner.output.screen import Screen
from aioq.runner.plan import Plan
from aioq.runner.prompts import prompt_template
from aioq.runner.results import ScoredPaper
from aioq.runner.scorers.base import Scorer
from aioq.runner.scorers.registry import ReportScorer, StudyScorer
from aioq.runner.settings import AGAINST, Settings, option_name

_CHANGEABLE = ("base_url", "against_url", "concurrency", "timeout", "max_tokens")


@dataclass
class Request:
    # By the names of their settings. None means "not given".
    options: dict[str, Any]
    study: bool = False
    resume: Path | None = None
    out: Path | None = None
    # A file, or the text itself.
    context: Path | str | None = None
    header_lines: list[str] = field(default_factory=list)
    accept_incomplete: bool = False
    yes: bool = False
    # Those of "model" and "against" that are Python functions.
    functions: Mapping[str, ModelFunction] = field(default_factory=dict)


class Run:
    def __init__(self, request: Request, screen: Screen) -> None:
        self.request, self.screen = request, screen
        self.done: list[ScoredPaper] = []
        # Set once the folder holds the run's settings.
        self.folder: RunFolder | None = None
        self.settings = Settings()

    @property
    def begun(self) -> bool:
        return self.folder is not None and any(self.folder.path.glob(f"*/{PAPER}"))

    def carry_out(self) -> None:
        """Fills `done`. If it raises, `done` has what was finished before."""
        try:
            with ExitStack() as stack:
                self._carry_out(stack)
        except OSError as error:
            raise Invalid(f"Cannot use {error.filename or 'the run folder'}: {error.strerror}.") from error

    def _carry_out(self, stack: ExitStack) -> None:
        request, resume = self.request, self.request.resume
        self._given, self._headers = given_settings(request.options), read_headers(request.header_lines)
        folder = RunFolder(resume or request.out or default_path())
        if not resume:
            folder.check_unused()
        settings = self._resumed_settings(folder) if resume else self._new_settings()
        if resume:
            stack.enter_context(folder.locked())
        rounds = folder.rounds(settings)
        left = [paper for papers in rounds for paper in papers if not paper.has(RESULT)]
        scorer = stack.enter_context(self._scorer(settings))
        plan = self._plan(settings, folder, scorer, asks=not all(paper.has(SUBMISSION) for paper in left))
        if left:
            scorer.confirm(plan, left, yes=request.yes)
        work = stack.enter_context(Execution(plan, scorer, self.screen))
        # Only settings that are known to work are saved.
        if plan.models and not (resume and plan.settings == folder.settings()):
            scorer.check_identity(plan.settings)
            work.probed()
        if not resume:
            stack.enter_context(folder.locked())
            folder.check_unused()
            folder.save_template(None if settings.baseline else prompt_template(settings))
        if plan.models or not resume:
            folder.save(plan.settings, plan.context)
            self.screen.say(f"Run folder: {folder.path}", "dim")
        self.folder, self.settings = folder, plan.settings
        for papers in rounds:
            try:
                work.complete(papers)
            finally:
                # One arm can be public while the other is not, and the user must hear of it.
                self.done.extend(scorer.checked(paper) for paper in papers if paper.has(RESULT))

    def _scorer(self, settings: Settings) -> Scorer:
        if settings.bank:
            # Only a private study needs pydantic, which takes a tenth of a second to import.
            from aioq.runner.scorers.private import PrivateScorer

            return PrivateScorer(settings, self.screen)
        return (StudyScorer if settings.study else ReportScorer)(settings, self.screen)

    def _new_settings(self) -> Settings:
        request = self.request
        settings = Settings(**self._given, study=request.study, functions=sorted(request.functions) or None)
        settings.check()
        if request.context is not None and not settings.paired:
            raise Invalid("--context is what the second arm of a pair is given. Add --paired.")
        return settings

    def _resumed_settings(self, folder: RunFolder) -> Settings:
        saved, given = folder.settings(), self._given
        if saved.study != self.request.study:
            raise Invalid(f"{folder.path} holds a run of aioq {saved.command}. Resume it with that.")
        fixed = [name for name, value in given.items() if name not in _CHANGEABLE and value != vars(saved)[name]]
        # The same call can be made again with only `resume` added.
        if self.request.out and self.request.out.resolve() != folder.path.resolve():
            fixed.append("out")
        if self.request.context and not (saved.paired and self._given_context() == folder.context()):
            fixed.append("context")
        if fixed:
            raise Invalid(f"A resumed run keeps its settings. Leave out {', '.join(map(option_name, fixed))}.")
        settings = replace(saved, **given)
        settings.check()
        if settings.max_tokens != saved.max_tokens and not settings.baseline:
            if any(_is_waiting(paper) for papers in folder.rounds(saved) for paper in papers):
                raise Invalid("Answers under the old limit are waiting to be submitted. Leave out --max-tokens.")
            self.screen.say("The token limit has changed, so a paper that is still open is asked again in full.")
        return settings

    def _plan(self, settings: Settings, folder: RunFolder, scorer: Scorer, *, asks: bool) -> Plan:
        models: dict[str, Address | ModelFunction] = {}
        if settings.baseline and (settings.temperature is not None or settings.max_tokens):
            self.screen.say("A baseline asks no model, so it signs no temperature and no token limit.")
            settings = replace(settings, temperature=None, max_tokens=None)
        if asks and not settings.baseline:
            settings, models = self._models(settings)
        prompt_sha256 = None if settings.baseline else jcs_sha256(prompt_template(settings))
        if self.request.resume and prompt_sha256 != folder.template_sha256():
            prompt_sha256 = None
            if asks:
                self.screen.say("This run began with another version's prompts, so it declares no promptSha256.")
        if self.request.resume:
            context = folder.context() if settings.paired else None
        else:
            context = self._given_context()
            settings = replace(settings, pack=(pack := scorer.find_pack(settings)))
            if settings.paired and context is None:
                context = scorer.guide(pack)
        return Plan(settings, models, context, self.request.accept_incomplete, prompt_sha256)

    def _given_context(self) -> str | None:
        context = self.request.context
        return read_text(context) if isinstance(context, Path) else context

    def _models(self, settings: Settings) -> tuple[Settings, dict[str, Address | ModelFunction]]:
        """The settings with no key in their addresses, and each arm's model."""
        found: dict[str, Address | ModelFunction] = {**self.request.functions}
        if sorted(found) != (settings.functions or []):
            had = f"Python functions for {' and '.join(settings.functions)}" if settings.functions else "an endpoint"
            raise Invalid(f"This run began with {had}. Resume it in the same way.")
        for name in ("base_url", "against_url"):
            if HIDDEN in (url := getattr(settings, name)):
                raise Invalid(f"Give {option_name(name)} again. The run folder keeps no key, only {url}")
        if settings.base_url:
            if missing := [name for name in settings.header_names or () if name not in self._headers]:
                raise Invalid(f"Give --header again for {', '.join(missing)}. The run folder keeps no header's value.")
            address = Address(settings.base_url, credential("OPENAI_API_KEY"), self._headers)
            settings = replace(settings, base_url=address.shown, header_names=address.header_names or None)
            found = {"model": address, AGAINST: address} | found
        if settings.against_url:
            # It may be another provider's, so it gets neither the key nor the headers of the first.
            other = found[AGAINST] = Address(settings.against_url, credential("AIOQ_AGAINST_API_KEY"), against=True)
            settings = replace(settings, against_url=other.shown)
        return settings, {arm: found[AGAINST if arm == AGAINST else "model"] for arm in settings.arms}


def _is_waiting(paper: PaperFolder) -> bool:
    return paper.has(SUBMISSION) and not paper.has(RESULT)
