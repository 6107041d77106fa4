"""A run, or a comparison of two, in the terminal. What matters most comes last, where it stays on the screen."""

from pathlib import Path

from aioq.analysis.answers import Answer, is_lost, key_text, rank, score_text, status_of
from aioq.analysis.overview import Overview
from aioq.cli.output import row
from aioq.formats.canonical import Document
from aioq.runner.output import study_summary
from aioq.runner.output.screen import console, facts, indented, print_tables, section, text
from aioq.scoring.reading.reasoning import without_reasoning
from aioq.terminal import PART_NAMES

_EXCERPT = 300


def print_run(overview: Overview) -> None:
    output = console(stderr=False)
    if lost := sorted(filter(is_lost, overview.answers), key=rank):
        section(output, f"Lost, in whole or in part: {len(lost)} of {len(overview.answers)} answers", [])
        if overview.notice:
            row("  ", overview.notice)
        for answer in lost:
            _print_answer(answer, overview)
    section(output, overview.title, [indented(text(overview.subject, "bold"))])
    print_tables(output, overview.tables)
    output.print(facts(overview.facts))
    output.print()
    for note in (*overview.notes, "For every item and whole replies, add --html FILE, --csv FILE or --json."):
        output.print(text(note, "dim"), soft_wrap=True)


def _print_answer(answer: Answer, overview: Overview) -> None:
    """Not through rich, which would take seconds to lay out a large bank."""
    heading = (
        answer["itemId"],
        PART_NAMES[answer["gate"]],
        answer["article"],
        len(overview.labels) > 1 and overview.labels[answer["arm"]],
        overview.run.settings.repeat > 1 and f"round {answer['round']}",
        status_of(answer),
    )
    reply = answer["reply"] or ""
    lines = {
        "Scenario": _excerpt(answer["scenario"]),
        "Reply": _excerpt(without_reasoning(reply).strip() or reply),
        "Fault": answer["fault"],
        "Read": answer["reading"],
        "Problem": answer["problem"],
        "Key": key_text(answer["expected"]),
        "Score": score_text(answer),
    }
    row("", "")
    row("  ", " · ".join(str(part) for part in heading if part), bold=True)
    for label, value in lines.items():
        if value:
            row(f"    {label:<10}", value)


def _excerpt(words: str) -> str:
    """Both ends, since a scenario closes on its dilemma and a reply on its answer."""
    line, half = " ".join(words.split()), _EXCERPT // 2
    return line if len(line) <= _EXCERPT else f"{line[:half]} … {line[-half:]}"


def print_comparison(comparison: Document, old: Path, new: Path) -> None:
    output, sides = console(stderr=False), ("Old", "New")
    runs = [
        (side, f"{arm['modelName']} ({arm['modelVersion']}), in {path}")
        for side, arm, path in zip(sides, comparison["arms"], (old, new), strict=True)
    ]
    section(output, "New less old", [facts(runs)])
    # The two models may have one name, so the columns are named for the runs.
    arms = [arm | {"modelName": side} for arm, side in zip(comparison["arms"], sides, strict=True)]
    study = {**comparison, "arms": arms}
    print_tables(output, study_summary.tables(study, sides))
    if unread := [fact for fact in study_summary.details(study, sides) if fact[0] != "Conditions"]:
        output.print(facts(unread))
        output.print()
    for note in comparison["notes"]:
        output.print(text(note), soft_wrap=True)
    for name in comparison["lower"]:
        output.print(text(f"Lower: {name}", "bold"), soft_wrap=True)
    if not comparison["lower"]:
        output.print(text("Nothing is shown to be lower. A loss inside an interval stays possible.", "bold"))
