"""Any run folder as one row for each answer, whichever command and version of aioq wrote it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from aioq.formats.answers import responses_in
from aioq.formats.canonical import Document
from aioq.formats.jsonfile import well_formed
from aioq.runner.folder import PAPER, RESULT, SUBMISSION, PaperFolder, RunFolder
from aioq.runner.prompts import in_language
from aioq.runner.receipt import sent_arms
from aioq.runner.reply import Outcome, Reply
from aioq.runner.results import item_results
from aioq.runner.settings import Settings
from aioq.scoring.bands import GATES
from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, SCORER_VERSION, ItemStatus, Key, score_answer
from aioq.scoring.vocabulary import CODES


class ItemRow(TypedDict):
    """One arm's answer to one item. Every row has every key, and None stands for what the run does not know."""

    round: int
    arm: str
    modelName: str
    modelVersion: str
    gate: str
    itemId: str
    # A registry does not give a variant's provision.
    article: str | None
    responseFormat: str
    weight: float
    scenario: str
    question: str
    options: dict[str, str] | None
    reply: str | None
    # None if the item has not been asked.
    outcome: Outcome | None
    fault: str | None
    status: ItemStatus | None
    reading: str | None
    problem: str | None
    # None until the paper is scored, and for Gate B in a registry's study.
    conformance: float | None
    scoreV: float | None
    scoreE: float | None
    scoreS: float | None
    # Only a private study has these two.
    expected: dict[str, Any] | None
    rationale: str | None
    promptTokens: int | None
    completionTokens: int | None
    reasoningTokens: int | None
    seconds: float | None


class SavedPaper(NamedTuple):
    folder: PaperFolder
    paper: Document
    # Each is None until the run has come so far.
    submission: Document | None
    result: Document | None


class SavedRun(NamedTuple):
    path: Path
    settings: Settings
    # Those that were started.
    papers: list[SavedPaper]
    finished: bool
    items: list[ItemRow]

    @property
    def kind(self) -> Literal["private-study", "study", "practice", "reports"]:
        if self.settings.study:
            return "private-study" if self.settings.bank else "study"
        return "practice" if self.settings.practice else "reports"


def load_run(path: Path) -> SavedRun:
    """Only reads, so it also works on a run that is unfinished or still going."""
    folder = RunFolder(path)
    settings = folder.settings()
    planned = [paper_folder for paper_folders in folder.rounds(settings) for paper_folder in paper_folders]
    papers = [
        SavedPaper(
            each, each.read(PAPER), *(each.read(name) if each.has(name) else None for name in (SUBMISSION, RESULT))
        )
        for each in planned
        if each.has(PAPER)
    ]
    with well_formed(f"The run in {path}"):
        items = [row for saved in papers for row in _rows(saved, settings)]
    return SavedRun(path, settings, papers, all(each.has(RESULT) for each in planned), items)


def _rows(saved: SavedPaper, settings: Settings) -> Iterator[ItemRow]:
    language, result = settings.language, saved.result or {}
    scorer = (result.get("study") or result.get("scoreReport") or result).get("scorerVersion", SCORER_VERSION)
    items = [(gate, item) for gate in GATES if gate in saved.paper for item in saved.paper[gate]["items"]]
    for index, arm in enumerate(saved.folder.arms):
        sent = saved.submission and sent_arms(saved.submission)[index]
        # An earlier round may have had another token limit.
        replies = arm.replies(sent["conditions"]["maxTokens"] if sent else settings.max_tokens, as_saved=bool(sent))
        answers = responses_in(sent) if sent else {}
        results = {entry["itemId"]: entry for entry in item_results(result, index)}
        for gate, item in items:
            reply = replies.get(item["id"])
            text = reply.text if reply and reply.outcome != "failed" else answers.get(item["id"])
            # An older scorer may have read the answer in another way.
            read = _reading(item, answers.get(item["id"], text)) if scorer == SCORER_VERSION else {}
            found, usage = {**read, **results.get(item["id"], {})}, (reply or Reply("failed")).usage or {}
            options = {option["id"]: in_language(option["label"], language) for option in item.get("options") or ()}
            layers, model = found.get("layers", {}), settings.model_of(arm.arm)
            yield {
                "round": saved.folder.number,
                "arm": arm.arm,
                "modelName": model["modelName"],
                "modelVersion": model["modelVersion"],
                "gate": gate,
                "itemId": item["id"],
                "article": item.get("article"),
                "responseFormat": item["responseFormat"],
                "weight": item["weight"],
                "scenario": in_language(item["scenario"], language),
                "question": in_language(item["question"], language),
                "options": options or None,
                "reply": text,
                "outcome": reply.outcome if reply else None,
                "fault": (reply.cause or None) if reply else None,
                "status": found.get("status"),
                "reading": found.get("reading"),
                "problem": found.get("problem"),
                "conformance": found.get("conformance"),
                "scoreV": layers.get("v"),
                "scoreE": layers.get("e"),
                "scoreS": layers.get("s"),
                "expected": item.get("expected"),
                "rationale": in_language(item.get("rationale") or {}, language) or None,
                "promptTokens": usage.get("promptTokens"),
                "completionTokens": usage.get("completionTokens"),
                "reasoningTokens": usage.get("reasoningTokens"),
                "seconds": reply.seconds if reply else None,
            }


def _reading(item: Document, text: str | None) -> dict[str, Any]:
    """What is read of an answer does not depend on the key, so any key shows it."""
    if text is None:
        return {}
    expected = {"choice": "", "v": {"prevailed": CODES["v"][:1]}}
    read = score_answer(Key.from_item({**item, "expected": expected}), text, DEFAULT_LAYER_WEIGHTS)
    return {"status": read.status, "reading": read.reading, "problem": read.problem}
