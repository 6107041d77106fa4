"""Keeping a text from running as a formula in a spreadsheet."""

import re

_FORMULA = re.compile(r"['\"\s]*[=+\-@＝＋－＠]")
_PIECE = re.compile(r"[^;\r\n]+")


def guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def guarded_throughout(cell: object) -> object:
    """For a stranger's text, in a CSV file that is never read back.

    A spreadsheet that splits on semicolons starts a new cell at each, and at each line, whatever the quotes say.
    """
    return _PIECE.sub(lambda piece: guarded(piece[0]), cell) if isinstance(cell, str) else cell
