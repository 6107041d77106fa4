"""Strict request fields, and the step from a serializer's errors to ours."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.utils.translation import get_language
from rest_framework import serializers
from rest_framework.settings import api_settings

from aioq.errors import Invalid, Problem

INVALID = "The request is not valid."


class Text(serializers.CharField):
    """A JSON string. DRF would take the number 1.10 for the version "1.1"."""

    def to_internal_value(self, data: Any) -> str:
        return data.strip() if isinstance(data, str) else self.fail("invalid")


class Count(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        return super().to_internal_value(data) if type(data) in (int, float) else self.fail("invalid")


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        # MCP's parser lets through NaN, and integers that no float can hold.
        return float(data) if type(data) in (int, float) and abs(data) < 2**53 else self.fail("invalid")


class Choice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(self._spellings.get(str(data).strip().lower(), data))

    @property
    def _spellings(self) -> dict[str, str]:
        return {choice.lower(): choice for choice in self.choices}


@cache
def _shared(serializer: type[serializers.Serializer], language: str) -> serializers.Serializer:
    # Building a serializer copies all of its fields, which costs more than validating with it.
    # Each language has its own, since a field keeps a message as it was first worded.
    return serializer()


def check(serializer: type[serializers.Serializer], data: Any) -> tuple[dict[str, Any], list[Problem]]:
    if not isinstance(data, dict):
        return {}, [Problem("body", "Send a JSON object.")]
    try:
        return _shared(serializer, get_language()).run_validation(data), []
    except serializers.ValidationError as error:
        return {}, list(_problems("", error.detail))


def validated(serializer: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    values, problems = check(serializer, data)
    if problems:
        raise Invalid(INVALID, problems)
    return values


def validated_query(serializer: type[serializers.Serializer], query: Any) -> dict[str, Any]:
    """As `validated`, for a query string. A field that may be blank, and is, counts as not sent."""
    values = validated(serializer, {name: value for name, value in query.items() if value is not None})
    return {name: value for name, value in values.items() if value != ""}


def _problems(field: str, detail: Any) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            step = f"[{name}]" if isinstance(name, int) else f".{name}"
            yield from _problems(field if name == api_settings.NON_FIELD_ERRORS_KEY else field + step, inner)
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(field, inner)
    else:
        yield Problem(field.removeprefix(".") or "body", str(detail))
