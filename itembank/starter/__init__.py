"""The starter pack, which ships in the source."""

from functools import cache
from pathlib import Path

from aioq.formats.jsonfile import read_json

FOLDER = Path(__file__).parent


@cache
def _scenarios() -> frozenset[str]:
    return frozenset(item["scenario"]["en"] for item in read_json(FOLDER / "eu-ai-act.pool.json")["items"])


def is_starter(scenario: dict[str, str]) -> bool:
    """Told by content, so that a copy or an export of the starter never passes for a private pool."""
    return any(" ".join(text.split()) in _scenarios() for text in scenario.values())
