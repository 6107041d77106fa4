"""The last screen. No colour says good or bad, since no score is a pass."""

from collections.abc import Iterator
from operator import itemgetter

from rich.console import Console, RenderableType
from rich.text import Text

from aioq.formats.identity import operator_label
from aioq.runner.folder import RESULT
from aioq.runner.output.screen import ACCENT, count, facts, indented, print_link, section, table, text, verdict_text
from aioq.runner.plan import described
from aioq.runner.results import ScoredPaper, comparisons, item_results, spreads
from aioq.scoring.bands import GATES
from aioq.scoring.comparison import gate_margin
from aioq.scoring.rounding import written
from aioq.terminal import PART_NAMES

_BAR = 16
_LISTED = 3


def show(console: Console, done: list[ScoredPaper]) -> None:
    paired, repeated = any(scored.paper_folder.name == "adapted" for scored in done), done[-1].paper_folder.number > 1
    for scored in done:
        paper_folder, report = scored.paper_folder, scored.report
        title = [
            report["certId"] if report else "Practice",
            paper_folder.name if paired else "",
            f"round {paper_folder.number}" if repeated else "",
        ]
        section(console, " · ".join(filter(None, title)), _paper(scored))
        if report:
            print_link(console, "Report", scored.result["url"])
    if paired:
        section(console, "Adapted minus unadapted", _differences(done))
    if repeated:
        section(console, "Across the rounds", _spreads(done))
    console.print()
    for note in dict.fromkeys(note for scored in done for note in _notes(scored)):
        console.print(text(note, "dim"))


def _score(score: float) -> Text:
    filled = round(score * _BAR)
    return Text.assemble((f"{score:.4f} ", "bold"), ("█" * filled, ACCENT), ("░" * (_BAR - filled), "dim"))


def _paper(scored: ScoredPaper) -> Iterator[RenderableType]:
    sent, report = scored.submission, scored.report
    pack = f"{report['packId']} {report['packVersion']}" if report else sent["packId"]
    yield indented(Text.assemble(text(sent["modelName"], "bold"), text(f" ({sent['modelVersion']}) on {pack}")))
    yield ""
    if report:
        yield table(("", "Score", "Margin", "Blind", "Reference band"), (_gate(scored, gate) for gate in GATES))
    else:
        yield table(("", "Score"), [("Gate A", _score(scored.scores["gateA"]))])
    yield ""
    yield facts(_details(scored))


def _gate(scored: ScoredPaper, gate: str) -> tuple[object, ...]:
    report = scored.report
    return (
        PART_NAMES[gate],
        _score(scored.scores[gate]),
        f"±{gate_margin(gate, report, report):.4f}",
        written(report["diagnostics"]["blindBaseline"][gate]),
        report["referenceBand"][gate].replace("-", " "),
    )


def _details(scored: ScoredPaper) -> Iterator[tuple[str, object]]:
    report, results = scored.report, item_results(scored.result)
    if report:
        scores = [(provision["score"], provision["article"]) for provision in report["perProvision"]]
    else:
        scores = [(item_result["conformance"], item_result["itemId"]) for item_result in results]
    weakest = sorted((entry for entry in scores if entry[0] < 1), key=itemgetter(0))[:_LISTED]
    yield from zip(["Weakest", *[""] * _LISTED], (f"{written(score)}  {name}" for score, name in weakest), strict=False)
    responses = {answer["itemId"]: answer["response"] for answer in scored.submission["answers"]}
    unreadable = [item_result["itemId"] for item_result in results if item_result["status"] == "unreadable"]
    yield "Unreadable", f"{len(unreadable)} of {count(len(responses), 'answer')}" if unreadable else "none"
    for item_id in unreadable[:_LISTED]:
        excerpt = text(" ".join(responses[item_id][:400].split()), "dim")
        excerpt.truncate(58 - len(item_id), overflow="ellipsis")
        yield "", Text.assemble(text(f"{item_id}  "), excerpt)
    if len(unreadable) > _LISTED:
        yield (
            "",
            text(f"and {len(unreadable) - _LISTED} more, named in {scored.paper_folder.path.name}/{RESULT}", "dim"),
        )
    if unanswered := sum(item_result["status"] == "unanswered" for item_result in results):
        yield "Unanswered", unanswered
    if report:
        yield "Operator", operator_label(report["operator"]["name"], report.get("verifiedDomain"))
        yield "Conditions", described(report["conditions"]["runner"])
        yield "Signature", f"verified, and of this run · {report['trustLevel']}"


def _differences(done: list[ScoredPaper]) -> Iterator[RenderableType]:
    def label(gate: str, number: int) -> str:
        return PART_NAMES[gate] + (f", round {number}" if len(done) > 2 else "")

    if pairs := comparisons(done):
        rows = [
            (
                label(gate, number),
                text(f"{found['delta']:+.4f}", "bold"),
                f"±{found['margin']:.4f}",
                verdict_text(found),
            )
            for number, pair in enumerate(pairs, 1)
            for gate, found in pair.items()
        ]
        yield table(("", "Difference", "Margin", "Verdict"), rows)
        if any(found["verdict"] == "within-margin" for pair in pairs for found in pair.values()):
            yield indented(text("Within the margin, one paper has too few items to tell the two apart.", "dim"))
            yield indented(text("A study has up to four times as many: aioq study --paired.", "dim"))
    else:
        deltas = [b.scores["gateA"] - a.scores["gateA"] for a, b in zip(done[::2], done[1::2], strict=True)]
        yield table(("", "Difference"), [(label("gateA", n), f"{delta:+.4f}") for n, delta in enumerate(deltas, 1)])
        yield indented(text("Practice has no signed margin, and so no verdict.", "dim"))


def _spreads(done: list[ScoredPaper]) -> Iterator[RenderableType]:
    arms = spreads(done)
    rows = [
        (
            PART_NAMES[gate] + (f", {arm}" if len(arms) > 1 else ""),
            text(f"{spread['mean']:.4f}", "bold"),
            f"{spread['sd']:.4f}",
            f"{spread['min']:.4f} to {spread['max']:.4f}",
        )
        for arm, gates in arms.items()
        for gate, spread in gates.items()
    ]
    yield table(("", "Mean", "SD", "Spread"), rows)
    if len({scored.submission["conditions"]["maxTokens"] for scored in done}) > 1:
        yield indented(text("The rounds had different token limits."))


def _notes(scored: ScoredPaper) -> Iterator[str]:
    if scored.report:
        yield from scored.result["notes"]
        yield "Blind is the best score that one fixed answer gets without reading any item."
        if "gateNote" in scored.report:
            yield scored.report["gateNote"]
    else:
        yield "This was practice on Gate A. Nothing was published."
