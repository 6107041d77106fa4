"""Recomputes what follows from a study's signed figures: its bounds, verdicts and gaps."""

from aioq.errors import Invalid
from aioq.formats.canonical import Document
from aioq.formats.jsonfile import well_formed
from aioq.phrases import Phrase
from aioq.scoring.rounding import PLACES, exact
from aioq.scoring.statistics import COVERAGE, PROVISION_COVERAGE, difference_from, estimate_from
from aioq.scoring.study import SEALED_PLACES, sealed_difference, sealed_gap

_GATES = ("gateA", "gateB")


def check_study(study: Document) -> None:
    with well_formed(Phrase("The study")):
        arms = study["arms"]
        if len(arms) not in (1, 2) or ("difference" in study) != (len(arms) == 2):
            raise Invalid(Phrase("A study has one arm, or two and their difference."))
        for index, arm in enumerate(arms):
            _check_arm(f"arms[{index}]", arm, study["conditions"])
        if len(arms) == 2:
            _check_difference(study["difference"], *arms)


def _by_name(figures: Document) -> Document:
    provisions = {f"perProvision[{entry['article']}]": entry for entry in figures["perProvision"]}
    return {gate: figures[gate] for gate in _GATES} | provisions


def _check_arm(path: str, arm: Document, conditions: Document) -> None:
    for name, signed in _by_name(arm).items():
        _check_estimate(f"{path}.{name}", signed, PLACES)
    for gate in _GATES:
        _expect(f"{path}.{gate}", arm[gate], {"itemCount": conditions[f"{gate}ItemCount"]})
    if "sealed" in arm or "sealedGap" in arm:
        _check_estimate(f"{path}.sealed", arm["sealed"], SEALED_PLACES)
        _expect(f"{path}.sealedGap", arm["sealedGap"], sealed_gap(arm["gateB"], arm["sealed"]))


def _check_estimate(path: str, signed: Document, places: int) -> None:
    _expect(path, signed, estimate_from(signed["score"], signed["standardError"], signed["itemCount"], places))


def _check_difference(difference: Document, first: Document, second: Document) -> None:
    differences, before, after = map(_by_name, (difference, first, second))
    if not differences.keys() == before.keys() == after.keys():
        raise Invalid(Phrase("Its arms and their difference do not cover the same provisions."))
    for name, signed in differences.items():
        coverage = COVERAGE if name in _GATES else PROVISION_COVERAGE
        due = difference_from(signed["delta"], signed["standardError"], after[name]["itemCount"], coverage)
        _expect(f"difference.{name}", signed, due)
        # The delta and the two scores are each rounded once, so they may disagree by one in the last place.
        if abs(exact(after[name]["score"]) - exact(before[name]["score"]) - exact(signed["delta"])) * 10**PLACES > 1:
            raise Invalid(
                Phrase("Its difference.%(name)s.delta is not the second arm's score less the first's.", name=name)
            )
    if any("sealed" in figures for figures in (difference, first, second)):
        signed = difference["sealed"]
        due = sealed_difference(first["sealed"], second["sealed"], signed["standardError"])
        _expect("difference.sealed", signed, due)


def _expect(path: str, signed: Document, due: Document) -> None:
    for name, value in due.items():
        if signed[name] != value:
            raise Invalid(
                Phrase(
                    "Its %(path)s.%(name)s is %(signed)s, but its other figures give %(due)s.",
                    path=path,
                    name=name,
                    signed=signed[name],
                    due=value,
                )
            )
