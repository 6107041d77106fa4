"""Refusing a form whose object changed after its page was opened."""

from collections.abc import Iterable
from typing import Any, ClassVar

from django import forms
from django.db.models import Model

from aioq.errors import Invalid
from aioq_common.admin.posts import fingerprint

SEEN = "_seen"
STALE = (
    "This was changed after you opened the page, so nothing was saved. What you typed is still in the form. "
    "Compare it with what is stored now: saving again replaces that."
)


class StaleCheck(forms.ModelForm):
    # Of what is stored now. The page sends it back as SEEN.
    stamp: ClassVar[str]
    stale = False

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and self.data.get(SEEN) != self.stamp:
            self.stale = True
            self.add_error(None, STALE)


def with_stale_check(form: Any, formsets: Iterable[Any], obj: Model, seen: str) -> type[forms.ModelForm]:
    """The form class, for this object as it is stored. Only changes to what the page can overwrite count."""
    rows = [row for formset in formsets for row in formset(instance=obj).initial_forms]
    values = [{field.name: field.value() for field in each if field.value()} for each in (form(instance=obj), *rows)]
    row_ids = fingerprint([row.instance.pk for row in rows])
    # Django cannot show a posted formset beside other rows than it was made for.
    if seen and not seen.startswith(row_ids):
        raise Invalid(f"Rows of {obj} were added, removed or published meanwhile. Open it again.")
    return type(form.__name__, (StaleCheck, form), {"stamp": row_ids + fingerprint(values)})


def stored_differences(form: forms.BaseForm, formsets: Iterable[Any]) -> list[tuple[str, str]]:
    """The stored value of each field in which the posted form differs."""
    parts = [("", form), *((f"Row {n}: ", row) for rows in formsets for n, row in enumerate(rows.initial_forms, 1))]
    return [
        (f"{prefix}{part[name].label}", _as_text(part[name].initial))
        for prefix, part in parts
        for name in part.changed_data
        if name != "DELETE"
    ]


def _as_text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
