"""What a reader must know beside a record's scores, from what was signed."""

from aioq.formats.canonical import Document

# Shares of a paper that have no readable answer.
MUCH, MOST = 0.25, 0.5


def _papers(signed: Document) -> tuple[list[Document], int]:
    """A report's counts or each arm's, and the number of items that they are of."""
    papers = signed.get("arms") or [signed["diagnostics"]]
    size = signed["conditions"]["gateAItemCount"] + signed["conditions"]["gateBItemCount"]
    return papers, size + papers[0].get("sealed", {}).get("itemCount", 0)


def blank_share(signed: Document) -> float:
    """Of a report's paper, or of a study's in its blanker arm. Unreadable answers count, since any text is one."""
    papers, size = _papers(signed)
    return max(paper["unansweredItems"] + paper["unreadableItems"] for paper in papers) / size


def mostly_unanswered(signed: Document) -> bool:
    """Whether its scores say nothing of its model. An unreadable answer does, and a study stands for its last arm."""
    papers, size = _papers(signed)
    return papers[-1]["unansweredItems"] / size > MOST


def is_baseline(model: Document) -> bool:
    """Whether it has the names that `aioq measure --baseline` gives."""
    return model["modelName"].startswith("Baseline: ") and model["modelVersion"] == "no model"
