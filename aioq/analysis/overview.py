"""What any run folder amounts to, as plain text that the terminal and the page both lay out."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from aioq.analysis.answers import Answer, answers_of, status_of
from aioq.errors import Invalid
from aioq.formats.jsonfile import well_formed
from aioq.runner import results
from aioq.runner.output import study_summary
from aioq.runner.output.screen import verdict_text
from aioq.runner.output.study_summary import Table
from aioq.runner.plan import described
from aioq.runner.results import ScoredPaper
from aioq.runner.saved import SavedRun, load_run
from aioq.scoring.comparison import gate_margin
from aioq.terminal import PART_NAMES

_TITLES = {"private-study": "Private study", "study": "Study", "practice": "Practice", "reports": "Score reports"}
_TOKENS = {"promptTokens": "Prompt tokens", "completionTokens": "Reply tokens", "reasoningTokens": "Reasoning tokens"}
# The table of statuses has the counts. The run checked the signature once, but its files may have changed since.
_LEFT_OUT = ("Unreadable", "Unanswered", "Signature")


class Overview(NamedTuple):
    run: SavedRun
    answers: list[Answer]
    title: str
    subject: str
    # What to call each arm.
    labels: dict[str, str]
    tables: list[Table]
    facts: list[tuple[str, object]]
    notes: list[str]
    # By arm. None stands for what was not recorded.
    usage: dict[str, dict[str, Any]]
    # None if every item is public.
    notice: str | None


def overview_of(path: Path) -> Overview:
    try:
        run = load_run(path)
        with well_formed(f"The run in {path}"):
            return _overview(run, answers_of(run))
    except OSError as error:
        raise Invalid(f"Cannot read {error.filename}: {error.strerror}.") from error


def _overview(run: SavedRun, answers: list[Answer]) -> Overview:
    settings = run.settings
    done = [ScoredPaper(each.folder, each.submission or {}, each.result) for each in run.papers if each.result]
    names = ["{modelName} ({modelVersion})".format_map(model) for model in settings.models()]
    labels = dict(zip(settings.arms, ["Without context", "With context"] if settings.paired else names, strict=True))
    usage = {arm: _usage([answer for answer in answers if answer["arm"] == arm]) for arm in settings.arms}
    tables: list[Table] = []
    facts: list[tuple[str, object]] = []
    notes = list(_notes(run))
    if done and settings.study:
        study = done[0].result["study"]
        tables += study_summary.tables(study, settings.arms)
        facts += [fact for fact in study_summary.details(study, settings.arms) if fact[0] not in _LEFT_OUT]
        notes += study_summary.notes(study)
    elif done:
        tables += _score_tables(done, labels)
        facts.append(("Conditions", described(done[-1].submission["conditions"])))
    if answers:
        tables += [_status_table(answers, labels), _usage_table(usage, labels)]
    facts += [("Published", scored.url) for scored in done if scored.url]
    title = _TITLES[run.kind] + ("" if run.finished else ", unfinished")
    version = run.papers[0].paper.get("packVersion") if run.papers else None
    subject = f"{' against '.join(dict.fromkeys(reversed(names)))} on {settings.pack} {version or ''}".strip()
    return Overview(run, answers, title, subject, labels, tables, facts, notes, usage, _notice(run))


def _notice(run: SavedRun) -> str | None:
    if run.kind == "private-study":
        return "This holds private items and their answer keys. Share it only as you would the bank."
    if any(row["gate"] == "gateB" for row in run.items):
        return "This holds private items, from Gate B. Do not share it unless the registry's pool is public."
    return None


def _notes(run: SavedRun) -> Iterator[str]:
    folder = shlex.quote(str(run.path))
    if not run.finished:
        yield f"A paper has no scores until it is complete. To continue: aioq {run.settings.command} --resume {folder}"
    if run.kind == "study":
        yield "A registry gives no result for a single Gate B item of a study, so those have a reading and no score."
        if run.finished and any(row["gate"] == "gateB" and row["outcome"] != "answered" for row in run.items):
            yield "An incomplete Gate B reply is counted here by its fault, and in the study by what was read of it."
    if any(saved.result and saved.result.get("url") for saved in run.papers):
        yield f"These figures are as the folder holds them. To check their signature: aioq verify {folder}"


def _score_tables(done: list[ScoredPaper], labels: dict[str, str]) -> Iterator[Table]:
    def paper_row(scored: ScoredPaper) -> list[str]:
        report, folder = scored.report, scored.paper_folder
        scores = (
            f"{score:.4f}" + (f" ±{gate_margin(gate, report, report):.4f}" if report else "")
            for gate, score in scored.scores.items()
        )
        return [labels[folder.name], str(folder.number), *scores, *([report["certId"]] if report else [])]

    yield Table(
        ["Scores", "Round", "Gate A", *(["Gate B", "Report"] if done[0].report else [])], [*map(paper_row, done)]
    )
    differences = [
        [PART_NAMES[gate], str(number), f"{found['delta']:+.4f} ±{found['margin']:.4f}", verdict_text(found)]
        for number, pair in enumerate(results.comparisons(done), 1)
        for gate, found in pair.items()
    ]
    if differences:
        yield Table(["With context less without", "Round", "Difference", "Verdict"], differences)
    spreads = [
        [labels[arm], PART_NAMES[gate], *(f"{spread[name]:.4f}" for name in ("mean", "sd", "min", "max"))]
        for arm, gates in results.spreads(done).items()
        for gate, spread in gates.items()
    ]
    if spreads:
        yield Table(["Across the rounds", "Gate", "Mean", "SD", "Lowest", "Highest"], spreads)


def _status_table(answers: list[Answer], labels: dict[str, str]) -> Table:
    counts = Counter((status_of(answer), answer["arm"]) for answer in answers)
    statuses = sorted({status for status, _ in counts})
    rows = [[status.capitalize(), *(str(counts[status, arm]) for arm in labels)] for status in statuses]
    return Table(["Answers", *labels.values()], rows)


def _usage(answers: list[Any]) -> dict[str, Any]:
    known = {name: [answer[name] for answer in answers if answer[name] is not None] for name in (*_TOKENS, "seconds")}
    return {name: round(sum(values), 3) if values else None for name, values in known.items()}


def _usage_table(usage: dict[str, dict[str, Any]], labels: dict[str, str]) -> Table:
    rows = [
        [label, *("not recorded" if used[name] is None else f"{used[name]:,}" for used in usage.values())]
        for name, label in (_TOKENS | {"seconds": "Seconds, summed over requests"}).items()
        if name != "reasoningTokens" or any(used[name] for used in usage.values())
    ]
    return Table(["Used for these replies", *labels.values()], rows)
