"""Carrying out a plan. Every step looks in the run folder first, so a resumed run is the same code."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime

from aioq.bands import GATES
from aioq.canonical import Document
from aioq.errors import AttemptExpired
from aioq.runner.baselines import baseline_answer
from aioq.runner.desk import Desk, within_limit
from aioq.runner.endpoint import Endpoint
from aioq.runner.errors import Unfinished
from aioq.runner.folder import PAPER, PROMPTS, RESULT, SUBMISSION, Sitting
from aioq.runner.plan import Plan
from aioq.runner.prompts import build_prompt, probe_prompt
from aioq.runner.replies import INCOMPLETE, Reply
from aioq.runner.screen import Screen, count

Question = tuple[Sitting, str, str]
# With the key or the model gone, every other request would fail too.
_HOPELESS = (401, 402, 404)
_FAILURES_IN_A_ROW = 8


def items_of(paper: Document) -> list[Document]:
    return [item for gate in GATES if gate in paper for item in paper[gate]["items"]]


class Rounds(ExitStack):
    def __init__(self, plan: Plan, desk: Desk, screen: Screen) -> None:
        super().__init__()
        self.plan, self.settings, self.desk, self.screen = plan, plan.settings, desk, screen
        self._loop = self.enter_context(asyncio.Runner())
        self._endpoint: Endpoint | None = None

    def probed(self) -> Endpoint:
        if self._endpoint is None:
            assert self.plan.address
            endpoint = self._endpoint = Endpoint(self.plan.address, self.settings, self.screen.retrying)
            self.callback(lambda: self._loop.run(endpoint.close()))
            with self.screen.console.status("Probing the endpoint", spinner_style="dim"):
                self._loop.run(endpoint.probe(probe_prompt(self.plan.context)))
        return self._endpoint

    def complete(self, sittings: list[Sitting]) -> None:
        """One round. Neither arm of a pair is submitted until both are whole."""
        if writing := [sitting for sitting in sittings if not sitting.has(SUBMISSION)]:
            self._give_up_expired(writing)
            for sitting in writing:
                self._start(sitting)
            self._answer(writing)
            self._refuse_gaps(writing)
            for sitting in writing:
                self._seal(sitting)
        waiting = [sitting for sitting in sittings if not sitting.has(RESULT)]
        if expired := [sitting for sitting in waiting if not self._submit(sitting)]:
            raise _expiry(expired)

    def _give_up_expired(self, sittings: list[Sitting]) -> None:
        started = [sitting for sitting in sittings if sitting.has(PAPER)]
        ends = filter(None, (sitting.read(PAPER).get("expiresAt") for sitting in started))
        if any(datetime.fromisoformat(end) <= datetime.now(UTC) for end in ends):
            raise _expiry(started)

    def _start(self, sitting: Sitting) -> None:
        if not sitting.has(PAPER):
            if self.plan.address:
                self.probed()
            if self.settings.practice:
                served = self.desk.get("/api/eval/items", pack=self.settings.pack)
                paper = {"packId": served["packId"], "packVersion": served["packVersion"], "gateA": served}
            else:
                paper = self.desk.start_attempt(self.settings.identity())
            sitting.write(PAPER, paper)
        if self.plan.address and not sitting.has(PROMPTS):
            language, context = self.settings.language, self.plan.context_of(sitting.arm)
            items = items_of(sitting.read(PAPER))
            sitting.write(PROMPTS, {item["id"]: build_prompt(item, language, context) for item in items})

    def _gaps(self, sitting: Sitting) -> Iterator[tuple[Document, Reply]]:
        """The items that have no answer yet, each with the reason."""
        replies = sitting.replies(self.settings.max_tokens)
        for item in items_of(sitting.read(PAPER)):
            reply = replies.get(item["id"], Reply("failed", fault="not asked, since the endpoint kept failing"))
            if not (reply.outcome == "answered" or (self.plan.accept_incomplete and reply.outcome in INCOMPLETE)):
                yield item, reply

    def _answer(self, sittings: list[Sitting]) -> None:
        left = [(sitting, item) for sitting in sittings for item, _ in self._gaps(sitting)]
        if self.settings.baseline:
            for sitting, item in left:
                sitting.record(item["id"], {}, Reply("answered", baseline_answer(self.settings.baseline, item)))
        elif left:
            endpoint, prompts = self.probed(), {sitting: sitting.read(PROMPTS) for sitting in sittings}
            questions = [(sitting, item["id"], prompts[sitting][item["id"]]) for sitting, item in left]
            total, repeat = sum(map(len, prompts.values())), self.settings.repeat
            label = f"Round {sittings[0].number} of {repeat}" if repeat > 1 else "Measuring"
            with self.screen.progress(label, total - len(left), total) as advance:
                self._loop.run(self._ask(endpoint, questions, advance))

    async def _ask(self, endpoint: Endpoint, questions: list[Question], advance: Callable[[], None]) -> None:
        queue, failures = iter(questions), 0

        async def work() -> None:
            nonlocal failures
            while failures < _FAILURES_IN_A_ROW and (question := next(queue, None)):
                sitting, item_id, prompt = question
                reply = await endpoint.ask(prompt)
                sitting.record(item_id, endpoint.parameters, reply)
                if reply.outcome == "failed":
                    failures += _FAILURES_IN_A_ROW if reply.status in _HOPELESS else 1
                else:
                    failures = 0
                advance()

        await asyncio.gather(*(work() for _ in range(self.settings.concurrency)))

    def _refuse_gaps(self, sittings: list[Sitting]) -> None:
        gaps = [reply for sitting in sittings for _, reply in self._gaps(sitting)]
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
        what = "This round was not submitted" if self.settings.repeat > 1 else "Nothing was submitted"
        raise Unfinished("\n".join([f"{what}: there is no answer to {count(len(gaps), 'item')}.", *causes]), *ways)

    def _seal(self, sitting: Sitting) -> None:
        """From here on the answers and their conditions are fixed, whatever a resume asks for."""
        paper, replies = sitting.read(PAPER), sitting.replies(self.settings.max_tokens)
        whole = {item["id"]: replies[item["id"]].text for item in items_of(paper)}
        texts = within_limit(whole)
        if shortened := sum(texts[item_id] != text for item_id, text in whole.items()):
            self.screen.say(f"Shortened {count(shortened, 'long answer')} to fit the registry's size limit.")
        submission = self.settings.identity() | {
            "attemptId": paper.get("attemptId"),
            "conditions": self.plan.conditions(sitting.arm),
            "answers": [{"itemId": item_id, "response": text} for item_id, text in texts.items()],
        }
        sitting.write(SUBMISSION, submission)

    def _submit(self, sitting: Sitting) -> bool:
        try:
            sitting.write(RESULT, self.desk.submit(sitting.read(SUBMISSION)))
        except AttemptExpired:
            return False
        return True


def _expiry(sittings: list[Sitting]) -> Unfinished:
    for sitting in sittings:
        sitting.set_aside()
    return Unfinished(
        "The attempt expired: a registry keeps one open for 24 hours, and its answers can no longer be submitted.\n"
        "They stay in the run folder. Resuming starts a new attempt, with a new paper, and asks every item again."
    )
