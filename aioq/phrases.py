"""English sentences that a page can translate, made without Django."""

from typing import Any, Self


class Phrase(str):
    """The finished sentence, which remembers its template and values. A list is joined with commas."""

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        joined = {name: ", ".join(value) if isinstance(value, list) else value for name, value in values.items()}
        phrase = super().__new__(cls, template % joined if values else template)
        phrase.template, phrase.values = template, values
        return phrase
