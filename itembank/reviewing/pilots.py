"""Putting unpublished items to a model with the runner's own code, and flagging them by what the models answer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from aioq.errors import Invalid, Problem
from aioq.runner.models.asking import Model, ask_all
from aioq.runner.models.event_loop import wait_for
from aioq.runner.prompts import build_prompt
from aioq.runner.reply import INCOMPLETE, Reply
from aioq.scoring.points import Key, Result, score_answer
from itembank.locks import lock_pack
from itembank.models import UNPUBLISHED, BankItem, Pack, PilotAnswer, PilotFlag, Placement
from itembank.reviewing.feedback import text_and_key

# One model's answer says as much about the model as about the item.
MIN_MODELS = 2
MAX_STORED_REPLY = 4000
# Answers are stored after this many rounds of requests, so a killed pilot loses little.
ROUNDS_IN_A_BATCH = 8


def flag_of(answers: Collection[PilotAnswer]) -> str:
    if len({answer.model for answer in answers}) < MIN_MODELS:
        return ""
    if all(answer.conformance == 1 for answer in answers):
        return PilotFlag.ALL_RIGHT
    return PilotFlag.AGAINST_KEY if set.intersection(*(set(answer.misses) for answer in answers)) else ""


def _misses(result: Result) -> list[str]:
    """A layer that the key does not ask for, or that was left out, is no miss."""
    if not result.layers:
        return [result.reading] if result.reading and result.conformance < 1 else []
    layers = filter(None, result.reading.split(" | "))
    return [text for text in layers if result.layers.get(text[0].lower(), 1) < 1]


@dataclass
class Pilot:
    pack: Pack
    model_name: str
    host: str
    language: str
    accept_incomplete: bool = False
    # How many items came to each end, in words.
    outcomes: Counter[str] = field(default_factory=Counter)
    # Those that have a counted answer now.
    answered: int = 0

    def items_to_ask(self, bank_ids: Collection[str] = (), *, again: bool = False) -> list[int]:
        """The keys of the drafts, and then of the reserve. A variant that was ever sealed stays here."""
        items = self.pack.items.filter(status__in=UNPUBLISHED).exclude(placement=Placement.SEALED)
        if bank_ids:
            items = items.filter(bank_id__in=bank_ids)
            if strays := sorted(set(bank_ids) - set(items.values_list("bank_id", flat=True))):
                why = f"is no draft or reserve item of {self.pack}, or is sealed"
                raise Invalid("Nothing was sent.", [Problem(bank_id, why) for bank_id in strays])
        done = PilotAnswer.objects.filter(
            item=OuterRef("pk"), model=self.model_name, host=self.host, language=self.language, outdated=False
        )
        if not again:
            items = items.exclude(Exists(done.filter(counted=True)))
        return list(items.order_by("-status", "pk").values_list("pk", flat=True))

    def run(self, item_pks: Sequence[int], model: Model, concurrency: int, advance: Callable[[], None]) -> None:
        """Stops once the model keeps failing. What it has answered is stored, also after an interruption."""
        size = ROUNDS_IN_A_BATCH * concurrency
        for start in range(0, len(item_pks), size):
            items = self.pack.items.filter(pk__in=item_pks[start : start + size], status__in=UNPUBLISHED)
            if not self._ask(list(items), model, concurrency, advance):
                return

    def _ask(self, items: list[BankItem], model: Model, concurrency: int, advance: Callable[[], None]) -> bool:
        replies: dict[BankItem, Reply] = {}

        def keep(item: BankItem, reply: Reply) -> None:
            replies[item] = reply
            advance()

        questions = [(item, model, build_prompt(item.document(), self.language)) for item in items]
        try:
            wait_for(ask_all(questions, concurrency, keep))
        finally:
            self.store(dict(replies))
        hopeless = replies and all(reply.outcome == "failed" for reply in replies.values())
        return len(replies) == len(items) and not hopeless and not any(reply.fatal for reply in replies.values())

    @transaction.atomic
    def store(self, replies: dict[BankItem, Reply]) -> None:
        pack = lock_pack(self.pack.pk)
        stored = pack.items.in_bulk([item.pk for item in replies])
        for item, reply in replies.items():
            if reply.outcome == "failed":
                self.outcomes[f"failed: {reply.cause}"] += 1
            elif item.pk not in stored or text_and_key(stored[item.pk]) != text_and_key(item):
                self.outcomes["left out, since the item was changed or deleted meanwhile"] += 1
            else:
                self._store_answer(
                    item, reply, score_answer(Key.from_item(item.document()), reply.text, pack.layer_weights)
                )
        counted = defaultdict(list)
        for answer in PilotAnswer.objects.filter(item__in=stored, counted=True, outdated=False).defer("reply"):
            counted[answer.item_id].append(answer)
        for item in stored.values():
            item.pilot_flag = flag_of(counted[item.pk])
        BankItem.objects.bulk_update(stored.values(), ["pilot_flag"])

    def _store_answer(self, item: BankItem, reply: Reply, result: Result) -> None:
        incomplete = INCOMPLETE.get(reply.outcome, "")
        counted = self.accept_incomplete or not incomplete
        # The answer is at a reply's end. PostgreSQL stores no NUL.
        text = reply.text if len(reply.text) <= MAX_STORED_REPLY else f"…{reply.text[-MAX_STORED_REPLY:]}"
        answer = {
            "at": timezone.now(),
            "outdated": False,
            "host": self.host,
            "reply": text.replace("\x00", ""),
            "incomplete": incomplete,
            "counted": counted,
            "reading": result.reading,
            "conformance": result.conformance,
            "misses": _misses(result),
        }
        PilotAnswer.objects.update_or_create(answer, item=item, model=self.model_name, language=self.language)
        self.answered += counted
        if not counted:
            self.outcomes[f"not counted: {incomplete}"] += 1
        elif not result.reading:
            self.outcomes["unreadable"] += 1
        else:
            self.outcomes[
                {0.0: "against the key", 1.0: "with the key"}.get(result.conformance, "partly with the key")
            ] += 1
