"""Keeping items with their provisions when an unpublished version changes. The caller holds the pack's lock."""

from collections.abc import Collection, Iterator, Mapping

from django.db.models import Case, Count, QuerySet, Value, When

from aioq.errors import Problem
from aioq_common import events
from itembank.models import UNPUBLISHED, BankItem, PackVersion, Provision, Status


def _count_by_article(items: QuerySet[BankItem]) -> dict[str, int]:
    return dict(items.values_list("article").annotate(Count("pk")).order_by("article"))


def _elsewhere(version: PackVersion) -> QuerySet[Provision]:
    return Provision.objects.filter(version__pack=version.pack_id).exclude(version=version)


def renaming_problems(version: PackVersion, renamed: Mapping[str, str]) -> Iterator[Problem]:
    in_use = version.pack.items.filter(status=Status.ACTIVE, article__in=renamed)
    for article, count in _count_by_article(in_use).items():
        yield Problem(
            article,
            f"Items in use ({count}) have this label in their hashes, so they cannot follow it to "
            f"{renamed[article]}. Keep the label. Or delete this provision and add a new one: "
            "publishing then retires its variants.",
        )


def removal_problems(version: PackVersion, removed: Collection[str]) -> Iterator[Problem]:
    """For labels that this version drops, and that no other version has."""
    waiting = version.pack.items.filter(status__in=UNPUBLISHED, article__in=removed)
    for article, count in _count_by_article(waiting.exclude(article__in=_elsewhere(version).values("article"))).items():
        yield Problem(
            article,
            f"Unpublished items ({count}) would be left with no provision. "
            "Rename the provision in the admin, which moves them along, or move or delete them first.",
        )


def move_items(version: PackVersion, renamed: Mapping[str, str], actor: str) -> int:
    """Unpublished items follow a renamed provision, unless the version that is published next still has its label."""
    needed = _elsewhere(version).filter(version=version.pack.current_version()).values("article")
    items = version.pack.items.filter(status__in=UNPUBLISHED, article__in=renamed).exclude(article__in=needed)
    for old, new in renamed.items():
        events.record(actor, "move", items.filter(article=old).values_list("bank_id", flat=True), f"{old} → {new}")
    # One statement, since two provisions may exchange their labels.
    return items.update(article=Case(*(When(article=old, then=Value(new)) for old, new in renamed.items())))
