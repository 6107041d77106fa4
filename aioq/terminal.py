"""Text for a terminal: other people's, which must not drive it, and commands that the user can paste."""

import shutil
import sys
from pathlib import Path


def printable(text: object) -> str:
    """Spells out control and direction characters, line breaks included."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def program(name: str) -> str:
    """How the user's shell reaches one of our commands, also from a virtual environment that is not active."""
    path = Path(sys.executable).with_name(name)
    if shutil.which(name) or not path.exists():
        return name
    return str(path.relative_to(Path.cwd()) if Path.cwd() in path.parent.parents else path)
