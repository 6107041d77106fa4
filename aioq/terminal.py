"""Text for a terminal: other people's, which must not drive it, commands to paste, and a paper's parts."""

import shutil
import sys
from pathlib import Path

PART_NAMES = {"sealed": "Sealed", "gateA": "Gate A", "gateB": "Gate B"}


def printable(text: object) -> str:
    """Spells out control and direction characters, line breaks included."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def program(name: str) -> str:
    """How the user's shell reaches one of our commands, also from a virtual environment that is not active."""
    path = Path(sys.executable).with_name(name)
    if shutil.which(name) or not path.exists():
        return name
    return str(path.relative_to(Path.cwd()) if Path.cwd() in path.parent.parents else path)
