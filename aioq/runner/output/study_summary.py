"""A study's last screen, and the same tables for a notebook."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import Console

from aioq.formats.canonical import Document
from aioq.formats.identity import operator_label
from aioq.runner.output.screen import (
    facts,
    indented,
    print_link,
    print_tables,
    section,
    text,
    verdict_text,
)
from aioq.runner.plan import described
from aioq.scoring.rounding import places_to_show, written
from aioq.terminal import PART_NAMES

_PAIR = {"unadapted": "Without context", "adapted": "With context"}


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[str]]


def show(console: Console, result: Document, arms: Sequence[str]) -> None:
    study = result["study"]
    section(console, title(study), [indented(text(subject(study), "bold"))])
    print_tables(console, tables(study, arms))
    console.print(facts(details(study, arms)))
    if "url" in result:
        print_link(console, "Study", result["url"])
    console.print()
    for note in notes(study):
        console.print(text(note, "dim"))


def title(study: Document) -> str:
    return study.get("certId", "Private study")


def subject(study: Document) -> str:
    models = dict.fromkeys(f"{arm['modelName']} ({arm['modelVersion']})" for arm in reversed(study["arms"]))
    return f"{' against '.join(models)} on {study['packId']} {study['packVersion'] or ''}".strip()


def tables(study: Document, arms: Sequence[str]) -> Iterator[Table]:
    """By gate, and then by provision. `arms` has the names of the run's arms."""
    columns = [*study["arms"], *filter(None, [study.get("difference")])]
    headers = ["Items", *_arm_labels(study, arms), *(["Difference", "Verdict"] if "difference" in study else [])]
    gates = [(label, [column[part] for column in columns]) for part, label in PART_NAMES.items() if part in columns[0]]
    yield Table(["", *headers], [_row(label, figures) for label, figures in gates if figures[0]["itemCount"]])
    provisions = zip(*(column["perProvision"] for column in columns), strict=True)
    if rows := [_row(figures[0]["article"], figures) for figures in provisions]:
        yield Table(["Gate B by provision", *headers], rows)


def _arm_labels(study: Document, arms: Sequence[str]) -> list[str]:
    if len(arms) == 1:
        return ["Score"]
    first, second = study["arms"]
    key = "modelName" if first["modelName"] != second["modelName"] else "modelVersion"
    return [_PAIR.get(name) or arm[key] for name, arm in zip(arms, study["arms"], strict=True)]


def _row(label: str, figures: Sequence[Document]) -> list[str]:
    verdicts = [verdict_text(figure) for figure in figures if "verdict" in figure]
    return [label, str(figures[0]["itemCount"]), *map(_interval, figures), *verdicts]


def _interval(figure: Document) -> str:
    low, high = figure["low"], figure["high"]
    if "delta" in figure:
        figures = [written(value, places_to_show(low, high), "+") for value in (figure["delta"], low, high)]
    else:
        figures = [written(value) for value in (figure["score"], low, high)]
    return "{} ({} to {})".format(*figures)


def details(study: Document, arms: Sequence[str]) -> Iterator[tuple[str, object]]:
    labels = [f" ({label})" * (len(arms) > 1) for label in _arm_labels(study, arms)]

    def by_arm(values: Sequence[object]) -> str:
        return ", ".join(f"{value}{label}" for value, label in zip(values, labels, strict=True))

    for name, key in (("Unreadable", "unreadableItems"), ("Unanswered", "unansweredItems")):
        if any(counts := [arm[key] for arm in study["arms"]]):
            yield name, by_arm(counts)
    if gaps := [arm["sealedGap"] for arm in study["arms"] if "sealedGap" in arm]:
        yield "Sealed gap", by_arm([f"{_interval(gap)} {verdict_text(gap)}" for gap in gaps])
    if blind := study.get("blindBaseline"):
        scores = f"Gate A {written(blind['gateA'])}, Gate B {written(blind['gateB'])}"
        yield "Blind", f"{scores}, for one fixed answer to every item"
    yield "Conditions", described(study["arms"][-1]["runner"])
    if "signature" in study:
        yield "Operator", operator_label(study["operator"]["name"], study.get("verifiedDomain"))
        yield "Signature", f"verified, and of this run · {study['trustLevel']}"


def notes(study: Document) -> Iterator[str]:
    yield "Each figure has its interval, which speaks of items like these. There is no pass or fail."
    if "difference" in study:
        yield "The difference is the second column less the first. Not shown means that its interval includes 0."
    if "sealed" in study["arms"][0]:
        yield "The sealed gap is Gate B less the sealed score. Higher means a learned pool, or harder sealed variants."
    if study.get("conditions", {}).get("poolVisibility") == "public":
        yield "Gate B was drawn from a pool whose answer keys are public."
    if "signature" not in study:
        yield "This was scored on this machine. Nothing was published."
