"""Starting a study."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from aioq.errors import Unavailable
from aioq_common.prepared import insert
from evaluation import schemas
from evaluation.attempts.start import assign_paper, checked_start, new_attempt, newest_bank, served_paper
from evaluation.studies.allowance import check_may_seal, spend_sealed_start
from evaluation.studies.serializers import StudyBody
from operators.models import User

# How much of the client's allowance of attempts a study uses: its paper is four times the size.
ATTEMPTS_PER_STUDY = 4


def start_study(body: Any, user: User | None = None) -> schemas.Attempt:
    values = checked_start(StudyBody, body, user)
    *earlier, last = values["arms"]
    pack, attempt = new_attempt(values | last, user)
    attempt.arms, attempt.sealed = len(values["arms"]), bool(values.get("sealed"))
    for first in earlier:
        attempt.first_model_name, attempt.first_model_version = first["modelName"], first["modelVersion"]
    if attempt.sealed:
        check_may_seal(attempt)
    bank = assign_paper(attempt, newest_bank(pack), timezone.now())
    if attempt.sealed and not bank.epoch.sealed_measurable:
        raise Unavailable("This pack has no sealed pool that covers every provision. A study without one works.")
    # Made first, so that no allowance goes to a start that then fails.
    paper = served_paper(attempt, "/api/eval/study/submit")
    with transaction.atomic():
        if attempt.sealed:
            spend_sealed_start(bank.epoch.pack_id, attempt)
        insert([attempt])
    return paper
