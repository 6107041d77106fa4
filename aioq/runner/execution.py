"""Carrying out a plan. Every step looks in the run folder first, so a resumed run is the same code."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime

from aioq.errors import AttemptExpired
from aioq.formats.canonical import Document
from aioq.runner.asking import ask_all
from aioq.runner.baselines import baseline_answer
from aioq.runner.endpoint import truncation
from aioq.runner.endpoint.client import Endpoint
from aioq.runner.errors import Unfinished
from aioq.runner.folder import PAPER, PROMPTS, RESULT, SUBMISSION, PaperFolder
from aioq.runner.output.screen import Screen, count
from aioq.runner.plan import Plan
from aioq.runner.prompts import build_prompt
from aioq.runner.registry_client import RegistryClient, within_limit
from aioq.runner.reply import INCOMPLETE, Reply
from aioq.scoring.bands import GATES


def items_of(paper: Document) -> list[Document]:
    return [item for gate in GATES if gate in paper for item in paper[gate]["items"]]


class Execution(ExitStack):
    def __init__(self, plan: Plan, registry: RegistryClient, screen: Screen) -> None:
        super().__init__()
        self.plan, self.settings, self.registry, self.screen = plan, plan.settings, registry, screen
        self._loop = self.enter_context(asyncio.Runner())
        self._endpoint: Endpoint | None = None

    def probed(self) -> Endpoint:
        if self._endpoint is None:
            assert self.plan.address
            endpoint = self._endpoint = Endpoint(self.plan.address, self.settings, self.screen.retrying)
            self.callback(lambda: self._loop.run(endpoint.close()))
            with self.screen.console.status("Probing the endpoint", spinner_style="dim"):
                self._loop.run(endpoint.probe(self.plan.context))
        return self._endpoint

    def complete(self, paper_folders: list[PaperFolder]) -> None:
        """One round. Neither arm of a pair is submitted until both are whole."""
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
        ends = filter(None, (paper_folder.read(PAPER).get("expiresAt") for paper_folder in started))
        if any(datetime.fromisoformat(end) <= datetime.now(UTC) for end in ends):
            raise _expiry(started)

    def _start(self, paper_folder: PaperFolder) -> None:
        if not paper_folder.has(PAPER):
            if self.plan.address:
                self.probed()
            if self.settings.practice:
                served = self.registry.get("/api/eval/items", pack=self.settings.pack)
                paper = {"packId": served["packId"], "packVersion": served["packVersion"], "gateA": served}
            else:
                paper = self.registry.start_attempt(self.settings.identity())
            paper_folder.write(PAPER, paper)
        if self.plan.address and not paper_folder.has(PROMPTS):
            language, context = self.settings.language, self.plan.context_of(paper_folder.arm)
            items = items_of(paper_folder.read(PAPER))
            paper_folder.write(PROMPTS, {item["id"]: build_prompt(item, language, context) for item in items})

    def _gaps(self, paper_folder: PaperFolder) -> Iterator[tuple[Document, Reply]]:
        """The items that have no answer yet, each with the reason."""
        replies = paper_folder.replies(self.settings.max_tokens)
        for item in items_of(paper_folder.read(PAPER)):
            reply = replies.get(item["id"], Reply("failed", fault="not asked, since the endpoint kept failing"))
            if not (reply.outcome == "answered" or (self.plan.accept_incomplete and reply.outcome in INCOMPLETE)):
                yield item, reply

    def _answer(self, paper_folders: list[PaperFolder]) -> None:
        left = [(paper_folder, item) for paper_folder in paper_folders for item, _ in self._gaps(paper_folder)]
        if self.settings.baseline:
            for paper_folder, item in left:
                paper_folder.record(item["id"], {}, Reply("answered", baseline_answer(self.settings.baseline, item)))
        elif left:
            self._ask(paper_folders, [(paper_folder, item["id"]) for paper_folder, item in left])

    def _ask(self, paper_folders: list[PaperFolder], left: list[tuple[PaperFolder, str]]) -> None:
        endpoint = self.probed()
        prompts = {paper_folder: paper_folder.read(PROMPTS) for paper_folder in paper_folders}
        questions = [((paper_folder, item_id), prompts[paper_folder][item_id]) for paper_folder, item_id in left]
        total, repeat = sum(map(len, prompts.values())), self.settings.repeat
        label = f"Round {paper_folders[0].number} of {repeat}" if repeat > 1 else "Measuring"
        with self.screen.progress(label, total - len(left), total) as advance:

            def save(key: tuple[PaperFolder, str], reply: Reply) -> None:
                paper_folder, item_id = key
                paper_folder.record(item_id, endpoint.parameters, reply)
                advance()

            self._loop.run(ask_all(endpoint, questions, self.settings.concurrency, save))

    def _refuse_gaps(self, paper_folders: list[PaperFolder]) -> None:
        gaps = [reply for paper_folder in paper_folders for _, reply in self._gaps(paper_folder)]
        if not gaps:
            return
        outcomes, ways = {reply.outcome for reply in gaps}, []
        if "cut-off" in outcomes:
            limit = min(4 * (self.settings.max_tokens or 2048), 10**9)
            why = "Or raise the limit. One limit is signed for all the answers, so every item is asked again"
            ways.append((why, f"--max-tokens {limit}"))
        if outcomes & INCOMPLETE.keys():
            ways.append(("Or have the incomplete replies scored as they stand, mostly as 0", "--accept-incomplete"))
        causes = [f"  {n} × {cause}" for cause, n in Counter(reply.cause for reply in gaps).most_common(6)]
        if any(map(truncation.is_truncated, gaps)):
            causes.append(truncation.ADVICE)
        what = "This round was not submitted" if self.settings.repeat > 1 else "Nothing was submitted"
        raise Unfinished("\n".join([f"{what}: there is no answer to {count(len(gaps), 'item')}.", *causes]), *ways)

    def _save_submission(self, paper_folder: PaperFolder) -> None:
        """From here on the answers and their conditions are fixed, whatever a resume asks for."""
        paper, replies = paper_folder.read(PAPER), paper_folder.replies(self.settings.max_tokens)
        whole = {item["id"]: replies[item["id"]].text for item in items_of(paper)}
        texts = within_limit(whole)
        if shortened := sum(texts[item_id] != text for item_id, text in whole.items()):
            self.screen.say(f"Shortened {count(shortened, 'long answer')} to fit the registry's size limit.")
        submission = self.settings.identity() | {
            "attemptId": paper.get("attemptId"),
            "conditions": self.plan.conditions(paper_folder.arm),
            "answers": [{"itemId": item_id, "response": text} for item_id, text in texts.items()],
        }
        paper_folder.write(SUBMISSION, submission)

    def _submit(self, paper_folder: PaperFolder) -> bool:
        try:
            paper_folder.write(RESULT, self.registry.submit(paper_folder.read(SUBMISSION)))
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
