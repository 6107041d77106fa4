"""Comments and blind answers, and what an edit does to them."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from aioq.errors import Invalid
from aioq.scoring.points import Key, score_answer
from aioq_common import events
from itembank.locks import lock_pack
from itembank.models import UNPUBLISHED, BankItem, BlindAnswer, Comment, Pack, PilotAnswer
from operators.models import User


def text_and_key(item: BankItem) -> list[Any]:
    """All that an answer to it depends on."""
    return [item.scenario, item.question, item.response_format, item.options, item.expected]


def outdate_feedback(item_pks: Collection[int]) -> None:
    for model in (Comment, BlindAnswer, PilotAnswer):
        model.objects.filter(item__in=item_pks).update(outdated=True)


@transaction.atomic
def add_comment(item: BankItem, user: User, text: str) -> None:
    Comment.objects.create(item=item, reviewer=user, text=text)
    events.record(user.get_username(), "comment", [item.bank_id])


def blind_answer_of(item: BankItem, user: User) -> BlindAnswer | None:
    return item.blind_answers.filter(reviewer=user, outdated=False).first()


def awaiting_blind_answer(pack: Pack, user: User) -> QuerySet[BankItem]:
    """The drafts and then the reserve that this person neither wrote nor answered."""
    answered = BlindAnswer.objects.filter(item=OuterRef("pk"), reviewer=user, outdated=False)
    waiting = pack.items.filter(~Exists(answered), status__in=UNPUBLISHED, from_starter=False)
    return waiting.exclude(author=user).order_by("-status", "pk")


@transaction.atomic
def answer_blind(item: BankItem, user: User, response: str) -> BlindAnswer:
    """Scores it as a model's answer is scored. There is no second try, since the key is then shown."""
    pack = lock_pack(item.pack_id)
    if item.author_id == user.pk:
        raise Invalid(f"You count as the author of {item}, so you cannot answer it blind.")
    if blind_answer_of(item, user):
        raise Invalid(f"You have answered {item} already.")
    result = score_answer(Key.from_item(item.document()), response, pack.layer_weights)
    if result.status != "scored":
        raise Invalid("Choose an answer first.")
    events.record(user.get_username(), "answer blind", [item.bank_id])
    return BlindAnswer.objects.create(item=item, reviewer=user, reading=result.reading, conformance=result.conformance)
