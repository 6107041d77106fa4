"""Skewed, realistic names for synthetic reports, and the searches that tell their cases apart."""

import random
import zlib
from collections.abc import Iterator
from itertools import accumulate, product

FAMILIES = (
    "llama qwen mistral gemma phi deepseek granite olmo falcon yi command nemotron exaone solar hermes aya mixtral "
    "glm smollm jamba dbrx starcoder internlm baichuan minicpm"
)
PLACES = (
    "Alder Basalt Cobalt Delta Ember Fjord Garnet Harbor Indigo Juniper Kestrel Lumen Meridian Nimbus Orchard Pioneer "
    "Quartz Ridge Summit Tundra Umber Vertex Willow Xenon Yarrow Zenith 서울 München Århus Kyoto"
)
FIELDS = "Health Credit Transit Energy Legal Retail Civic Marine Talent Campus Claims Vision Signal Data Safety Policy"
KINDS = "Labs AI Systems Research GmbH Ltd Institute University Analytics Group"
# What to search for, by what it finds.
SEARCHES = {
    "many": "llama",
    "many operators": "institute",
    "few": "zephyrine",
    "none": "nosuchname",
    "only old": "vicuna",
    "only old, many names": "heritage",
    "2 characters, many": "ph",
    "2 characters, few": "zq",
}
# The peers cannot search by words.
WORD_SEARCHES = {
    "name and version": "Zephyrine-ZQ-7B Q4_K_M",
    "rare and common": "zephyrine 7b",
    "model and operator": "llama institute",
    "busy model, one operator": "goliath århus marine labs north",
    "old operators, common model": "heritage llama",
    "old model, many operators": "vicuna institute",
    "common words that never meet": "llama qwen",
}
VERSIONS = {"Q4_K_M": 6, "fp16": 3, "2026-05": 1}
# Each has a tenth of the records.
BUSY_MODEL, BUSY_NAME, BUSY_DOMAIN = "goliath-120b", "Busy Bureau", "busy.example.org"
RARE_PACK = "oecd-ai-principles"
BUSY_OPERATOR = "busy@example.org"


def _skewed(rng: random.Random, names: list[str]) -> Iterator[str]:
    """Zipf's law: the nth name is 1/n as common as the first."""
    rng.shuffle(names)
    weights = list(accumulate(1 / rank for rank in range(1, len(names) + 1)))
    while True:
        yield from rng.choices(names, cum_weights=weights, k=5000)


def names(rng: random.Random, count: int) -> Iterator[tuple[str, str]]:
    """A model and an operator for each report, oldest first."""
    shapes = product(
        FAMILIES.split(),
        ["2", "3", "3.1", "4"],
        ["1b", "3b", "8b", "14b", "32b", "70b"],
        ["", "-instruct", "-chat", "-awq", "-gguf"],
    )
    models = _skewed(rng, [f"{family}-{version}-{size}{suffix}" for family, version, size, suffix in shapes])
    firms = product(PLACES.split(), FIELDS.split(), KINDS.split(), ["", " Europe", " Asia", " North"])
    operators = _skewed(rng, [f"{place} {field} {kind}{region}" for place, field, kind, region in firms])
    for number, model, operator in zip(range(count), models, operators, strict=False):
        model = BUSY_MODEL if rng.random() < 0.1 else model
        operator = BUSY_NAME if rng.random() < 0.1 else operator
        if number % (count // 10) == count // 20:
            model = "zephyrine-zq-7b"
        elif number < count // 10 and rng.random() < 0.2:
            model = "vicuna-13b"
        elif number < count // 10 and rng.random() < 0.1:
            operator = f"Heritage Trust {rng.randrange(1000)}"
        yield model, operator


def domain_of(operator: str) -> str | None:
    """One operator in five has a verified domain."""
    number = zlib.crc32(operator.encode())
    return BUSY_DOMAIN if operator == BUSY_NAME else None if number % 5 else f"{number:x}.example.org"
