"""Keeps other people's text from driving a terminal."""


def printable(text: object) -> str:
    """Spells out control and direction characters, line breaks included."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))
