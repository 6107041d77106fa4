"""The starter pack, which ships in the source."""

from functools import cache
from pathlib import Path

from aioq.formats.jsonfile import read_json

FOLDER = Path(__file__).parent


@cache
def scenarios() -> dict[str, dict[str, str]]:
    """The scenario of each item that ships, by id."""
    banks = map(read_json, sorted(FOLDER.rglob("*.json")))
    return {item["id"]: item["scenario"] for bank in banks for item in bank.get("items", ())}


@cache
def _english() -> frozenset[str]:
    return frozenset(scenario["en"] for scenario in scenarios().values())


def is_starter(scenario: dict[str, str]) -> bool:
    """Told by content, so that an export of the starter never passes for a private pool."""
    return not _english().isdisjoint(scenario.values())
