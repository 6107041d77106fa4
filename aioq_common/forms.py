from typing import Any

from django import forms


class MultilineField(forms.CharField):
    """A browser counts a line break as one character, and sends it as two."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")
