"""A column's values among the records. Each step finds the next in an index, where DISTINCT would read them all."""

from typing import Any

from aioq_common.prepared import execute


def distinct_values(column: str, *, limit: int | None = None, **equal: object) -> list[Any]:
    """In order, among the records whose other columns equal these. An index must begin with those and then `column`."""
    where = " AND ".join(f"{name} = %s" for name in equal) or "TRUE"
    least = f"SELECT min({column}) FROM registry_record WHERE {where}"
    statement = f"""WITH RECURSIVE found (value) AS (
        {least} UNION ALL SELECT ({least} AND {column} > found.value) FROM found WHERE value IS NOT NULL
    ) SELECT value FROM found WHERE value IS NOT NULL {f"LIMIT {limit}" if limit else ""}"""
    return [value for (value,) in execute(statement, [*equal.values()] * 2).fetchall()]
