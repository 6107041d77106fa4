"""A run's answers as a reader wants them: with their reasoning, in words, and grouped by item."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast

from aioq.formats.canonical import Document
from aioq.runner.endpoint.replies import read_reply
from aioq.runner.folder import ArmFolder
from aioq.runner.saved import ItemRow, SavedRun
from aioq.scoring.vocabulary import CODES

FULL = "full score"
# It was answered and read, and the run does not know how well.
NO_SCORE = "no score"


class Answer(ItemRow):
    # What the endpoint sent apart from the reply. Reasoning between markers is a part of `reply`.
    reasoning: str | None


def answers_of(run: SavedRun) -> list[Answer]:
    found = {
        (saved.folder.number, arm.arm): dict(_from_bodies(arm)) for saved in run.papers for arm in saved.folder.arms
    }
    return [
        cast(
            Answer, {**row, "reasoning": None, **found[row["round"], row["arm"]].get((row["itemId"], row["reply"]), {})}
        )
        for row in run.items
    ]


def _from_bodies(arm: ArmFolder) -> Iterator[tuple[tuple[str, str | None], dict[str, Any]]]:
    """By item and reply, since an item may have been asked more than once."""
    for entry in arm.entries():
        body = entry.get("raw")
        # Version 0.1 kept the counts of tokens only in the body.
        usage = read_reply(entry["status"], body, None).usage if body and "usage" not in entry else None
        yield (entry["itemId"], entry["text"]), {"reasoning": _reasoning(body), **(usage or {})}


def _reasoning(body: Any) -> str | None:
    match body:
        case {"choices": [{"message": dict(message)}, *_]}:
            fields = [value for key, value in message.items() if key.startswith(("reasoning", "thinking"))]
            parts = message["content"] if isinstance(message.get("content"), list) else []
            # A gateway may give the same reasoning in several of these.
            return next(filter(None, map(_text, [*fields, list(filter(_is_thought, parts))])), None)
    return None


def _is_thought(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in ("thinking", "reasoning")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return _text(value.get("thinking") or value.get("text") or value.get("summary"))
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    return value if isinstance(value, str) else ""


def status_of(answer: Answer) -> str:
    score = answer["conformance"]
    if score is None and answer["outcome"] not in ("answered", None):
        return str(answer["outcome"]).replace("-", " ")
    if answer["status"] in ("unreadable", "unanswered"):
        return str(answer["status"])
    if score is None:
        return "not asked" if answer["reply"] is None else NO_SCORE
    return FULL if score == 1 else "part score" if score else "zero"


def is_lost(answer: Answer) -> bool:
    return status_of(answer) not in (FULL, NO_SCORE, "not asked")


def score_text(answer: Answer) -> str | None:
    if answer["conformance"] is None:
        return None
    scores = {"V": answer["scoreV"], "E": answer["scoreE"], "S": answer["scoreS"]}
    layers = ", ".join(f"{layer} {score:g}" for layer, score in scores.items() if score is not None)
    return f"{answer['conformance']:g}" + (f" ({layers})" if layers else "")


def key_text(expected: Document | None) -> str | None:
    """In the notation of a reading."""
    if not expected:
        return None
    if "choice" in expected:
        adjacent = ", ".join(expected.get("adjacentChoices", ()))
        return expected["choice"] + (f" (half for {adjacent})" if adjacent else "")
    sides = {
        layer.upper(): [" or ".join(expected[layer].get(side, ())) for side in ("deprioritized", "prevailed")]
        for layer in CODES
        if expected.get(layer)
    }
    return " | ".join(f"{layer}: {' < '.join(filter(None, codes))}" for layer, codes in sides.items())


def disagree(answers: Sequence[Answer]) -> bool:
    asked = [answer for answer in answers if answer["reply"] is not None]
    return len({answer["reading"] for answer in asked}) > 1 or _score_gap(asked) > 0


def _score_gap(answers: Sequence[Answer]) -> float:
    scores = [answer["conformance"] for answer in answers if answer["conformance"] is not None]
    return max(scores) - min(scores) if scores else 0


def by_item(answers: Sequence[Answer], *, one_paper: bool) -> list[list[Answer]]:
    """Each item's answers in one round. Disagreements come first, the widest leading, and then the lowest scores."""
    groups = defaultdict(list)
    for answer in answers:
        # Two papers serve one variant under two handles.
        by_id = one_paper or answer["gate"] == "gateA"
        item = answer["itemId"] if by_id else (answer["scenario"], answer["question"], str(answer["options"]))
        groups[answer["round"], answer["gate"], item].append(answer)
    return sorted(groups.values(), key=lambda group: (-_score_gap(group), not disagree(group), min(map(rank, group))))


def rank(answer: Answer) -> float:
    return answer["conformance"] or 0 if is_lost(answer) else 1
