"""Two private runs of one bank, compared item by item as a study compares its arms."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from aioq.banks.private import study_paper
from aioq.errors import Invalid
from aioq.formats.canonical import Document
from aioq.formats.jsonfile import well_formed
from aioq.runner.folder import items_of
from aioq.runner.output.screen import count
from aioq.runner.saved import load_run
from aioq.scoring.bands import GATES
from aioq.scoring.points import SCORER_VERSION
from aioq.scoring.study import Arm, study_figures
from aioq.terminal import PART_NAMES


class _Side(NamedTuple):
    path: Path
    paper: Document
    arm: Arm
    scorer_version: int
    language: str
    incomplete_replies: int


def compare_runs(old_path: Path, new_path: Path) -> dict[str, Any]:
    """A private study whose arms are the two runs' last ones, with `lower` and `notes`."""
    old, new = _side(old_path), _side(new_path)
    with well_formed(f"The run in {old_path} or {new_path}"):
        if reasons := list(_mismatches(old, new)):
            raise Invalid("\n  ".join(["These runs cannot be compared.", *reasons]))
        paper = study_paper(old.paper)
        before, after = paper.score(old.arm), paper.score(new.arm)
        figures = study_figures(paper, [before, after])
        all_lost = study_figures(paper, [before, paper.score(new.arm._replace(responses={}))])
        return {
            "scorerVersion": SCORER_VERSION,
            **{name: old.paper[name] for name in ("packId", "packVersion", "bankSha256", "layerWeights")},
            **figures,
            "lower": lower_parts(figures["difference"]),
            "notes": list(_notes(old, new, figures["arms"], all_lost["difference"])),
        }


def lower_parts(difference: Document) -> list[str]:
    """The gates and provisions that fail a build."""
    return [name for name, figure in _parts(difference) if figure["verdict"] == "lower"]


def _parts(difference: Document) -> Iterator[tuple[str, Document]]:
    yield from ((PART_NAMES[gate], difference[gate]) for gate in GATES if difference[gate]["itemCount"])
    yield from ((figure["article"], figure) for figure in difference["perProvision"])


def _side(path: Path) -> _Side:
    run = load_run(path)
    if run.kind != "private-study":
        raise Invalid(f"{path} is not a private run. Only runs of aioq study --bank hold their keys.")
    if not run.finished:
        raise Invalid(f"{path} is unfinished, so it has no scores. Finish it with aioq study --resume.")
    with well_formed(f"The run in {path}"):
        [(_, paper, submission, result)] = run.papers
        if not (submission and result):
            raise ValueError("its answers or its result are missing")
        arm = Arm.submitted(submission["arms"][-1])
        # Answers are scored again here, so any that went missing since would count as zeros.
        if not arm.responses.keys() >= {item["id"] for item in items_of(paper)}:
            raise ValueError("it lacks the answers to some items")
        last = (row for row in run.items if row["arm"] == run.settings.arms[-1])
        incomplete = sum(row["outcome"] not in ("answered", None) for row in last)
        return _Side(path, paper, arm, result["study"]["scorerVersion"], run.settings.language, incomplete)


def _mismatches(old: _Side, new: _Side) -> Iterator[str]:
    if old.paper["bankSha256"] != new.paper["bankSha256"]:
        yield f"They are of different banks: {_bank_changes(old.paper, new.paper)}. Run both models on one bank."
    if old.scorer_version != new.scorer_version:
        versions = f"versions {old.scorer_version} and {new.scorer_version}"
        yield f"They are by different scorers, {versions}. Run both models with one version of aioq."
    if old.language != new.language:
        yield f"They are in different languages, {old.language} and {new.language}. Run both with one --language."


def _bank_changes(old: Document, new: Document) -> str:
    before, after = ({item["id"]: {**item, "rationale": None} for item in items_of(paper)} for paper in (old, new))
    changes = {
        "added": after.keys() - before.keys(),
        "removed": before.keys() - after.keys(),
        "changed": {item_id for item_id in before.keys() & after.keys() if before[item_id] != after[item_id]},
    }
    told = [f"{count(len(ids), 'item')} {how}, such as {min(ids)}" for how, ids in changes.items() if ids]
    if old["layerWeights"] != new["layerWeights"]:
        told.append("other layer weights")
    return "; ".join(told) or "their bankSha256 differs"


def _notes(old: _Side, new: _Side, arms: list[Any], all_lost: Document) -> Iterator[str]:
    first, second = arms
    if first["answersSha256"] == second["answersSha256"]:
        yield "Every reply is the same in both runs. If the models differ, check that the right one was asked."
    if differing := [name for name, value in first["runner"].items() if second["runner"].get(name) != value]:
        yield f"The runs also differ in {', '.join(differing)}, which can move a score."
    for side in (old, new):
        if side.incomplete_replies:
            yield f"{side.path} was scored with incomplete replies to {count(side.incomplete_replies, 'item')}."
    if old.scorer_version != SCORER_VERSION:
        yield f"Both runs were by scorer {old.scorer_version}, and are scored again here by scorer {SCORER_VERSION}."
    if blind := [name for name, figure in _parts(all_lost) if figure["verdict"] != "lower"]:
        yield f"With so few items or so low an old score, even a score of 0 would not be lower in: {'; '.join(blind)}."
