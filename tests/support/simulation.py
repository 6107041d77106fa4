"""Simulated models, whose replies go through the real scorer. docs/studies.md describes them."""

import random
from collections.abc import Iterator

from aioq.formats.schemas import StudyFigures
from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, Key
from aioq.scoring.study import Arm, PaperItem, StudyPaper, study_figures

# For each layer: the right code, one adjacent to it, and a wrong one.
CODES = {"v": ("Sep", "Ses", "Hed"), "e": ("Gui", "Exp", "Emo"), "s": ("Gov", "Pro", "Ano")}
# The share of layers that earn half a point, and the share that are equally hard for both arms.
ADJACENT, ALIKE = 0.2, 0.5


def simulated_studies(
    runs: int,
    scores: tuple[float, ...],
    *,
    size: int = 96,
    layers: str = "ves",
    sealed: int = 0,
    sealed_score: float = 0,
    gate_a: int = 0,
    first_provision: float | None = None,
) -> Iterator[StudyFigures]:
    """Studies of arms with these true scores, each on a new sample of items, in provisions of twelve.

    `first_provision` is the last arm's true score there, if it is not that arm's usual one.
    """
    rng = random.Random(f"{scores} {size} {layers}")
    expected = {layer: {"prevailed": [CODES[layer][0]]} for layer in layers}
    key = Key.from_item({"responseFormat": "ves-code", "expected": expected})
    items = {f"open-{n}": PaperItem("gateB", f"Rule {n // 12}", key) for n in range(size)}
    items |= {f"sealed-{n}": PaperItem("sealed", "Rule 0", key) for n in range(sealed)}
    items |= {f"public-{n}": PaperItem("gateA", "Rule 0", key) for n in range(gate_a)}
    paper = StudyPaper(items, [f"Rule {n}" for n in range(size // 12)], DEFAULT_LAYER_WEIGHTS)

    def reply(score: float, shared: list[float]) -> str:
        hardness = [each if rng.random() < ALIKE**0.5 else rng.random() for each in shared]
        half = min(ADJACENT / 2, score)
        misses = [(each >= score - half) + (each >= score + half) for each in hardness]
        return " | ".join(f"{layer.upper()}:{CODES[layer][miss]}" for layer, miss in zip(layers, misses, strict=True))

    for _ in range(runs):
        shared = {item_id: [rng.random() for _ in layers] for item_id in items}
        arms = [
            {id_: reply(sealed_score if item.part == "sealed" else score, shared[id_]) for id_, item in items.items()}
            for score in scores
        ]
        if first_provision is not None:
            arms[-1] |= {f"open-{n}": reply(first_provision, shared[f"open-{n}"]) for n in range(12)}
        yield study_figures(paper, [paper.score(Arm("simulated", "1", replies, {})) for replies in arms])
