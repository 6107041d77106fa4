"""The query parameters of the registry's list, feed and exports."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from aioq.errors import Invalid
from aioq.formats import records
from aioq_common.paging import Paging
from aioq_common.validation import Choice, Text
from operators.domains.names import normal_domain

# A form sends its empty fields too.
_MAY_BE_BLANK: dict[str, Any] = {"required": False, "allow_blank": True}


@extend_schema_field({"anyOf": [{"type": "string", "format": "date"}, {"type": "string", "maxLength": 0}]})
class Day(serializers.DateField):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(serializers.empty if data == "" else data)


class Filters(serializers.Serializer):
    q = Text(
        max_length=160,
        **_MAY_BE_BLANK,
        help_text="Words, each part of the model's name or version or of the operator's name. Or an id, or its tail.",
    )
    model = Text(max_length=120, **_MAY_BE_BLANK, help_text="A model's whole name.")
    operator = Text(max_length=160, **_MAY_BE_BLANK, help_text="An operator's whole name, which anyone can claim.")
    domain = Text(max_length=253, **_MAY_BE_BLANK, help_text="A verified domain.")
    verified = Choice(["true", "false"], **_MAY_BE_BLANK, help_text="Whether the operator had a verified domain.")
    pack = Text(max_length=80, **_MAY_BE_BLANK)
    documentType = Choice(list(records.ENVELOPE_KEYS), **_MAY_BE_BLANK)
    status = Choice(records.STATUSES, **_MAY_BE_BLANK)
    trustLevel = Choice(["anonymous", "registered"], **_MAY_BE_BLANK)

    def get_fields(self) -> dict[str, serializers.Field]:
        days = {"from": "The first day of issue, in UTC.", "to": "The last day of issue, in UTC."}
        return super().get_fields() | {name: Day(required=False, help_text=text) for name, text in days.items()}

    def validate_domain(self, text: str) -> str:
        try:
            return text and normal_domain(text)
        except Invalid as error:
            raise serializers.ValidationError(error.message) from error


class RegistryQuery(Filters, Paging):
    pass
