"""The query parameters of comparisons and of the log's endpoints."""

from rest_framework import serializers

from aioq_common.validation import Choice, Text
from registry.log.proofs import MAX_ENTRIES
from registry.models import Leaf

MAX_INDEX = 2**53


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
