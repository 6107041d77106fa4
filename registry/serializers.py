"""The registry's query parameters."""

from typing import Any

from rest_framework import serializers

from aioq import records
from registry.models import Leaf
from registry.proofs import MAX_ENTRIES
from registry.validation import Choice, Text

MAX_INDEX = 2**53
# A form sends its empty fields too.
_MAY_BE_BLANK: dict[str, Any] = {"required": False, "allow_blank": True}


class Filters(serializers.Serializer):
    q = Text(max_length=160, **_MAY_BE_BLANK, help_text="Part of a model or operator name.")
    pack = Text(max_length=80, **_MAY_BE_BLANK)
    documentType = Choice(list(records.ENVELOPE_KEYS), **_MAY_BE_BLANK)
    status = Choice(records.STATUSES, **_MAY_BE_BLANK)
    trustLevel = Choice(["anonymous", "registered"], **_MAY_BE_BLANK)


class Paging(serializers.Serializer):
    limit = serializers.IntegerField(default=25, min_value=1, help_text="More than 100 gives 100.")
    cursor = serializers.RegexField(r"^[ab][0-8]?[0-9]{1,18}$", required=False, help_text="From `next` or `previous`.")

    def validate_limit(self, limit: int) -> int:
        return min(limit, 100)


class RegistryQuery(Filters, Paging):
    pass


class ComparisonQuery(serializers.Serializer):
    a = Text(max_length=80)
    b = Text(max_length=80)


class EntriesQuery(serializers.Serializer):
    start = serializers.IntegerField(default=0, min_value=0, max_value=MAX_INDEX)
    count = serializers.IntegerField(default=MAX_ENTRIES, min_value=1, help_text=f"At most {MAX_ENTRIES} are given.")


class InclusionQuery(serializers.Serializer):
    id = Text(max_length=100, help_text="A record's id, or `{packId}@{epoch}`.")
    kind = Choice(Leaf.Kind.values, required=False)


class ConsistencyQuery(serializers.Serializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: serializers.IntegerField(min_value=0, max_value=MAX_INDEX) for name in ("from", "to")}
