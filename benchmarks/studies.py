"""What a study can show, by simulation, and what it costs beside a plain submission."""

import random
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import httpx

from aioq.analysis.comparison import lower_parts
from benchmarks.servers import Deployment
from benchmarks.timing import in_turns
from benchmarks.writes import identity, submission
from tests.support.simulation import simulated_studies

RUNS = 1000
POWER_HEADER = ("Open variants", "Interval", "Covers", "No difference", "0.05", "0.10", "0.20", "0.10, one layer")
GAP_HEADER = ("Items", "Not learned", "Lifted to 0.80", "Lifted to 0.90")
BUILD_HEADER = ("The new model", "Fails, three layers", "Fails, one layer")
COST_HEADER = ("Request", "ms", "Plain submissions")
# More than the timing uses.
PAPERS = 50


def _differences(size: int, delta: float, layers: str = "ves") -> list[Any]:
    scores = (round(0.7 - delta / 2, 3), round(0.7 + delta / 2, 3))
    return [study["difference"]["gateB"] for study in simulated_studies(RUNS, scores, size=size, layers=layers)]


def _share(differences: list[Any], *verdicts: str) -> str:
    return f"{fmean(each['verdict'] in verdicts for each in differences):.0%}"


def power() -> Iterator[tuple[object, ...]]:
    for size in (24, 48, 96, 192):
        none, small, tenth, large = (_differences(size, delta) for delta in (0, 0.05, 0.1, 0.2))
        yield (
            size,
            f"±{fmean(each['high'] - each['low'] for each in tenth) / 2:.3f}",
            f"{fmean(each['low'] <= 0.1 <= each['high'] for each in tenth):.0%}",
            _share(none, "higher", "lower"),
            *(_share(found, "higher") for found in (small, tenth, large, _differences(size, 0.1, "v"))),
        )


def gaps() -> Iterator[tuple[object, ...]]:
    for name, layers in (("Three layers", "ves"), ("One layer", "v")):
        runs = (simulated_studies(RUNS, (s,), layers=layers, sealed=48, sealed_score=0.7) for s in (0.7, 0.8, 0.9))
        yield name, *(_share([study["arms"][0]["sealedGap"] for study in studies], "higher") for studies in runs)


def failed_builds() -> Iterator[tuple[object, ...]]:
    """How often `aioq compare --fail-if-lower` exits 1, after a model of 0.70. For one provision, it must name it."""
    losses = {"Unchanged": (0.7, None), "0.65 everywhere": (0.65, None), "0.60 everywhere": (0.6, None)}
    losses_in_one = {f"{score:.2f} in one provision, total held": (0.8 - score / 7, score) for score in (0.4, 0.2, 0)}
    for name, (score, provision) in (losses | losses_in_one).items():
        shares = []
        for layers in ("ves", "v"):
            studies = simulated_studies(RUNS // 2, (0.7, score), layers=layers, gate_a=12, first_provision=provision)
            found = (lower_parts(study["difference"]) for study in studies)
            shares.append(fmean(bool(names) if provision is None else "Rule 0" in names for names in found))
        yield name, *(f"{share:.0%}" for share in shares)


def cost(site: Deployment) -> Iterator[tuple[object, ...]]:
    rng = random.Random()
    with site.serving() as registry, httpx.Client(base_url=registry.url) as client:

        def post(path: str, body: Any) -> httpx.Response:
            return client.post(f"/api/eval/{path}", json=body).raise_for_status()

        who = identity(rng)
        study = {"operator": who["operator"], "arms": [who, who]}
        reports = [submission(rng, post("attempt", who).json()) for _ in range(PAPERS)]
        papers = [post("study", study).json() for _ in range(PAPERS)]
        studies = [{"attemptId": p["attemptId"], "arms": [submission(rng, p), submission(rng, p)]} for p in papers]
        works = {
            f"Submit {len(reports[0]['answers'])} answers": lambda: post("submit", reports.pop()),
            "Start a study": lambda: post("study", study),
            f"Submit two arms of {len(studies[0]['arms'][0]['answers'])}": lambda: post("study/submit", studies.pop()),
        }
        times = in_turns(list(works.values()))
    for name, ms in zip(works, times, strict=True):
        yield name, ms, ms / times[0]
