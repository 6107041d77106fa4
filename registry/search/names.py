"""Keeps the table of names in step with the records. It changes only under the log's lock."""

from collections.abc import Iterable
from typing import Any

from aioq_common.prepared import ListParameter, Prepared, insert
from registry.models import Name, Suffix

# `Name.latest` is rounded up to this span of keys, about 70 minutes, so that a busy name is seldom written.
_LATEST_SPAN = 1 << 42
_KNOWN = Prepared(lambda: Name.objects.filter(pk__in=ListParameter("keys")).values_list("pk", "latest"))


def names_of(records: Iterable[Any]) -> dict[int, tuple[str, int]]:
    """By key, each name's folded text and its `latest`, as far as these records go."""
    return {
        key: (folded, record.pk | (_LATEST_SPAN - 1))
        for record in sorted(records, key=lambda record: record.pk)
        for key, folded in zip((record.label_key, record.operator_key), record.names.split("\n"), strict=True)
    }


def add(new_records: Iterable[Any]) -> None:
    names, outrun = names_of(new_records), []
    for key, stored in _KNOWN(keys=list(names)):
        folded, latest = names.pop(key)
        if latest > stored:
            outrun.append(Name(key, folded, latest))
    if outrun:
        Name.objects.bulk_create(outrun, update_conflicts=True, update_fields=["latest"], unique_fields=["key"])
    insert(new_names := [Name(key, folded, latest) for key, (folded, latest) in names.items()])
    insert([suffix for name in new_names for suffix in Suffix.of(name)])
