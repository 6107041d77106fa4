"""The query parameters of the registry's list, feed and exports."""

from typing import Any

from rest_framework import serializers

from aioq.formats import records
from aioq_common.paging import Paging
from aioq_common.validation import Choice, Text

# A form sends its empty fields too.
_MAY_BE_BLANK: dict[str, Any] = {"required": False, "allow_blank": True}


class Filters(serializers.Serializer):
    q = Text(max_length=160, **_MAY_BE_BLANK, help_text="Part of a model or operator name.")
    pack = Text(max_length=80, **_MAY_BE_BLANK)
    documentType = Choice(list(records.ENVELOPE_KEYS), **_MAY_BE_BLANK)
    status = Choice(records.STATUSES, **_MAY_BE_BLANK)
    trustLevel = Choice(["anonymous", "registered"], **_MAY_BE_BLANK)


class RegistryQuery(Filters, Paging):
    pass
