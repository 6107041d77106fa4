"""The starter pack, which ships in the source."""

from functools import cache
from pathlib import Path

from aioq.formats.jsonfile import read_json

FOLDER = Path(__file__).parent
PACK, VERSION, EARLIER_VERSION = "eu-ai-act", "0.0.2", "0.0.1"


@cache
def current_scenarios() -> dict[str, dict[str, str]]:
    banks = map(read_json, sorted(FOLDER.glob("*.json")))
    return {item["id"]: item["scenario"] for bank in banks for item in bank.get("items", ())}


@cache
def earlier_scenarios() -> dict[str, dict[str, str]]:
    """They are as public as ever. Their file is outside the folder, which users import whole."""
    return read_json(FOLDER.parent / f"starter-{EARLIER_VERSION}-scenarios.json")


@cache
def scenarios() -> dict[str, dict[str, str]]:
    """The scenario of each item that ships or has shipped, by id."""
    return current_scenarios() | earlier_scenarios()


@cache
def _english() -> frozenset[str]:
    return frozenset(scenario["en"] for scenario in scenarios().values())


def is_starter(scenario: dict[str, str]) -> bool:
    """Told by content, so that an export of the starter never passes for a private pool."""
    return not _english().isdisjoint(scenario.values())
