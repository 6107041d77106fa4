"""Finding records by part of a name, at a cost that does not grow with the registry."""

from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField

from registry.models import Name, Record

COLUMNS = ("model_key", "operator_key")
# How many of the nearest records to look through for each one that is wanted.
REACH = 20


class JoinedKeys(Subquery):
    """A subquery's primary keys as one text, with commas between."""

    template = "(SELECT group_concat(pk) FROM (%(subquery)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="array_to_string(ARRAY(%(subquery)s), ',')")


def first_matches(text: str, rows: QuerySet[Record], order: str, count: int) -> list[Record]:
    """The first of `rows` whose model or operator name holds the text."""
    text, rows = Name.fold(text), rows.order_by(order)
    keys = _among_nearest(text, rows, order, count)
    if len(keys) < count:
        keys = sorted(_by_name(text, rows, count), reverse=order.startswith("-"))[:count]
    return list(rows.filter(pk__in=keys)) if keys else []


def _among_nearest(text: str, rows: QuerySet[Record], order: str, count: int) -> list[int]:
    """Quick when the text is common, however many names hold it."""
    edge = Subquery(rows.values("pk")[REACH * count : REACH * count + 1])
    near = rows.filter(pk__gt=edge) if order.startswith("-") else rows.filter(pk__lt=edge)
    model, operator = (Subquery(Name.objects.filter(pk=OuterRef(column)).values("folded")) for column in COLUMNS)
    matching = near.alias(model=model, operator=operator).filter(Q(model__contains=text) | Q(operator__contains=text))
    return list(matching.values_list("pk", flat=True)[:count])


def _by_name(text: str, rows: QuerySet[Record], count: int) -> set[int]:
    """Each matching name's first records, from its index. Quick when they are few or far away."""
    firsts = (JoinedKeys(rows.filter(**{column: OuterRef("pk")}).values("pk")[:count]) for column in COLUMNS)
    found = Name.objects.filter(folded__contains=text).values_list(*firsts)
    return {int(key) for pair in found for keys in pair if keys for key in keys.split(",")}
