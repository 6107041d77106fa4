"""The bodies that start and submit a study."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from aioq_common.validation import Text
from evaluation.attempts.draw import STUDY_PER_PROVISION
from evaluation.attempts.serializers import (
    OPTIONAL,
    AgentKey,
    Answers,
    ConditionsBody,
    ModelBody,
    PublishedText,
    StartBody,
    answers_schema,
)
from itembank.models import PER_PROVISION
from itembank.publishing.epochs import MAX_PAPER

MAX_STUDY_PAPER = MAX_PAPER * STUDY_PER_PROVISION // PER_PROVISION


class Arms(serializers.ListField):
    def __init__(self, child: serializers.Serializer, help_text: str) -> None:
        super().__init__(child=child, min_length=1, max_length=2, help_text=help_text)

    def to_internal_value(self, data: Any) -> list[Any]:
        # DRF would check every entry before it counted them.
        if not isinstance(data, list) or len(data) not in (1, 2):
            raise serializers.ValidationError("Give a list of one or two arms.")
        return super().to_internal_value(data)


class StudyBody(StartBody):
    arms = Arms(ModelBody(), "One or two. The difference is the second less the first.")
    sealed = serializers.BooleanField(
        **OPTIONAL, help_text="Mix the sealed pool into the paper. It needs an account with a verified domain."
    )


@extend_schema_field(answers_schema(MAX_STUDY_PAPER))
class StudyAnswers(Answers):
    most = MAX_STUDY_PAPER


class ArmAnswersBody(serializers.Serializer):
    answers = StudyAnswers(help_text="{itemId, response} for each item of both gates, under the ids that were served.")
    conditions = ConditionsBody(**OPTIONAL)
    modelName = PublishedText(max_length=120, **OPTIONAL, help_text="If sent, it must be this arm's.")
    modelVersion = PublishedText(max_length=80, **OPTIONAL, help_text="If sent, it must be this arm's.")


class StudySubmitBody(serializers.Serializer):
    attemptId = Text(max_length=200, help_text="From POST /api/eval/study.")
    arms = Arms(ArmAnswersBody(), "Every arm, in the order in which the study was started.")
    packId = Text(max_length=80, **OPTIONAL, help_text="If sent, it must be the study's.")
    apiKey = AgentKey(**OPTIONAL, help_text="An agent key with the eval:submit scope. Other values are ignored.")
