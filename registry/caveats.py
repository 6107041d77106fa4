"""What a reader must know beside a record's scores, from what was signed."""

from aioq.formats.canonical import Document

# Shares of a paper that have no readable answer.
MUCH, MOST = 0.25, 0.5


def blank_share(signed: Document) -> float:
    """Of a report's paper, or of a study's in its blanker arm. Unreadable answers count, since any text is one."""
    size = signed["conditions"]["gateAItemCount"] + signed["conditions"]["gateBItemCount"]
    papers = signed.get("arms") or [signed["diagnostics"]]
    size += papers[0].get("sealed", {}).get("itemCount", 0)
    return max(paper["unansweredItems"] + paper["unreadableItems"] for paper in papers) / size


def is_baseline(model: Document) -> bool:
    """Whether it has the names that `aioq measure --baseline` gives."""
    return model["modelName"].startswith("Baseline: ") and model["modelVersion"] == "no model"
