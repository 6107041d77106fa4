"""The bodies of attempt and submit."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from django.core.validators import RegexValidator, URLValidator
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from aioq.errors import Problem
from aioq_common.validation import Count, Number, Text
from itembank.banks import DEFAULT_PACK_HELP
from itembank.publishing.epochs import MAX_PAPER
from registry.models import Name

MAX_ITEM_ID = 200
OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
_AS_STARTED = "Practice needs it. With an attempt, it must match the attempt's."
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
# Letters and symbols that fonts draw as nothing.
_BLANKS = frozenset("\u115f\u1160\u2800\u3164\uffa0\ufffc\U00013441\U00013442\U0001d159")


def _is_visible(character: str) -> bool:
    """Spaces, format characters and marks that only combine are not."""
    return unicodedata.category(character)[0] in "LNPS" and character not in _BLANKS


class PublishedText(Text):
    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if _UNSAFE.search(text):
            raise serializers.ValidationError("It may not hold control or direction-override characters.")
        # The slice is longer than any limit, which is checked next.
        if not any(map(_is_visible, text[:1000])):
            raise serializers.ValidationError("It needs at least one visible character.")
        return text


class Email(Text, serializers.EmailField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=254, **options)


def web_address(url: str) -> None:
    URLValidator(["http", "https"], message="Give an http or https address.")(url)
    if "@" in re.split(r"[/?#]", url)[2]:
        raise serializers.ValidationError("It may not hold a user or a password.")


class OperatorBody(serializers.Serializer):
    name = PublishedText(max_length=160, help_text="Published.")
    email = Email(help_text="Never published.")
    url = PublishedText(
        max_length=500,
        validators=[web_address],
        allow_blank=True,
        **OPTIONAL,
        help_text="Published; http(s).",
    )


class ModelBody(serializers.Serializer):
    modelName = PublishedText(max_length=120, help_text="Published.")
    modelVersion = PublishedText(max_length=80, help_text="Published.")


class StartBody(serializers.Serializer):
    operator = OperatorBody()
    contact = Email(allow_blank=True, **OPTIONAL, help_text="Never published. Defaults to the operator's address.")
    packId = Text(max_length=80, **OPTIONAL, help_text=DEFAULT_PACK_HELP)


class AttemptBody(ModelBody, StartBody):
    pass


class ConditionsBody(serializers.Serializer):
    """Signed as self-declared. What is not sent is recorded as null."""

    maxTokens = Count(min_value=1, max_value=10**9, **OPTIONAL)
    temperature = Number(min_value=0, max_value=100, **OPTIONAL)
    adaptationContextSha256 = serializers.RegexField(r"^[0-9a-fA-F]{64}$", **OPTIONAL)
    promptSha256 = serializers.RegexField(
        r"^[0-9a-fA-F]{64}$", **OPTIONAL, help_text="Of the template, any system prompt and any extra request fields."
    )
    language = Text(
        max_length=35,
        validators=[RegexValidator(r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$", "Give a tag, such as en or pt-BR.")],
        **OPTIONAL,
        help_text="The language in which the items were put.",
    )
    reasoningEffort = Text(
        max_length=40,
        validators=[RegexValidator(r"^[A-Za-z0-9_.:=-]+$", "Give one word, such as low or high.")],
        **OPTIONAL,
    )


def answers_schema(most: int) -> dict[str, Any]:
    return {
        "type": "array",
        "minItems": 1,
        "maxItems": most,
        "items": {
            "type": "object",
            "required": ["itemId", "response"],
            "properties": {
                "itemId": {
                    "type": "string",
                    "minLength": 1,
                    "maxLength": MAX_ITEM_ID,
                    "description": "As served.",
                },
                "response": {"description": "The model's reply as it came, or any of the answer formats."},
            },
        },
    }


@extend_schema_field(answers_schema(MAX_PAPER))
class Answers(serializers.Field):
    """Responses by item id. A serializer for each answer would cost more than scoring it."""

    most = MAX_PAPER

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, list) or not 0 < len(data) <= self.most:
            raise serializers.ValidationError(f"Give a list of 1 to {self.most} answers.")
        responses: dict[str, Any] = {}
        errors: dict[Any, Any] = {}
        for index, answer in enumerate(data):
            if not isinstance(answer, dict):
                errors[index] = "Give an object with itemId and response."
                continue
            item_id = answer.get("itemId")
            if not isinstance(item_id, str) or not 0 < len(item_id) <= MAX_ITEM_ID:
                errors[index] = {"itemId": f"Give the id as served, of 1 to {MAX_ITEM_ID} characters."}
            elif item_id in responses:
                errors[index] = {"itemId": "This id was already answered."}
            else:
                responses[item_id] = answer.get("response")
            if "response" not in answer:
                errors.setdefault(index, {})["response"] = "This field is required. Send null for no answer."
        if errors:
            raise serializers.ValidationError(errors)
        return responses


@extend_schema_field({"type": ["string", "number", "boolean", "object", "array"]})
class AgentKey(serializers.Field):
    def to_internal_value(self, data: Any) -> Any:
        return data


class SubmitBody(AttemptBody):
    """Without `attemptId` this is Gate A practice, which needs modelName, modelVersion, operator and packId."""

    attemptId = Text(max_length=200, **OPTIONAL, help_text="From POST /api/eval/attempt. Leave it out to practise.")
    modelName = PublishedText(max_length=120, **OPTIONAL, help_text=_AS_STARTED)
    modelVersion = PublishedText(max_length=80, **OPTIONAL, help_text=_AS_STARTED)
    operator = OperatorBody(**OPTIONAL)
    packId = Text(max_length=80, **OPTIONAL, help_text=_AS_STARTED)
    registrationId = Text(max_length=200, allow_blank=True, **OPTIONAL, help_text="Recorded, not checked.")
    conditions = ConditionsBody(**OPTIONAL)
    apiKey = AgentKey(**OPTIONAL, help_text="An agent key with the eval:submit scope. Other values are ignored.")
    answers = Answers(
        help_text=f"1 to {MAX_PAPER} of {{itemId, response}}, for both gates, under the ids that were served."
    )


def missing_for_practice(body: Any) -> Iterator[Problem]:
    if isinstance(body, dict) and body.get("attemptId") is None:
        for name in ("modelName", "modelVersion", "operator", "packId"):
            if body.get(name) is None:
                yield Problem(name, "This field is required when there is no attemptId.")


def exposed_addresses(body: Any, known: Iterable[str] = ()) -> Iterator[Problem]:
    """Published fields that hold one of the operator's addresses. It reads the raw body, to list every problem."""
    if not isinstance(body, dict) or not isinstance(operator := body.get("operator"), dict):
        return
    addresses = [a for a in (*known, operator.get("email"), body.get("contact")) if isinstance(a, str) and "@" in a]
    arms = body["arms"][:2] if isinstance(body.get("arms"), list) else ()
    models = {"": body} | {f"arms[{index}].": arm for index, arm in enumerate(arms) if isinstance(arm, dict)}
    published = {at + name: model.get(name) for at, model in models.items() for name in ("modelName", "modelVersion")}
    published |= {f"operator.{name}": operator.get(name) for name in ("name", "url")}
    for name, text in published.items():
        folded = Name.fold(unquote(text[:1000])) if isinstance(text, str) else ""
        if "@" in folded and any(Name.fold(address[:254]) in folded for address in addresses):
            yield Problem(name, "This is published, so it may not hold your e-mail address.")
