"""What reviews and pilots found, as conditions on items."""

from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from itembank.models import UNPUBLISHED, BlindAnswer, Comment, Gate, Pack, PilotAnswer, PilotFlag

_CURRENT = Q(item=OuterRef("pk"), outdated=False)
# By name: a label, and the items that it holds for.
FINDINGS: dict[str, tuple[str, Any]] = {
    **{flag.value: (str(flag.label), Q(pilot_flag=flag)) for flag in PilotFlag},
    "disputed": ("A blind answer differs", Exists(BlindAnswer.objects.filter(_CURRENT, conformance__lt=1))),
    "commented": ("Has comments", Exists(Comment.objects.filter(_CURRENT))),
    "unanswered": ("No blind answer", ~Exists(BlindAnswer.objects.filter(_CURRENT))),
    "unpiloted": ("No pilot", ~Exists(PilotAnswer.objects.filter(_CURRENT))),
}


def count_findings(pack: Pack) -> list[tuple[str, str, list[int]]]:
    """Each finding's name and label, and how many unpublished items of each gate have it."""
    waiting = pack.items.filter(status__in=UNPUBLISHED)
    counts = waiting.aggregate(
        **{
            f"{name}-{gate}": Count("pk", filter=Q(condition, gate=gate))
            for name, (_, condition) in FINDINGS.items()
            for gate in Gate.values
        }
    )
    rows = [(name, label, [counts[f"{name}-{gate}"] for gate in Gate.values]) for name, (label, _) in FINDINGS.items()]
    return [row for row in rows if any(row[2])]
