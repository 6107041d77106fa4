"""Commitments: hashes that pin a private pool without showing it."""

from collections.abc import Iterable

from aioq.formats import schemas
from aioq.formats.canonical import Document, jcs, sha256_hex

HASHED_FIELDS = "sha256(id + JCS({scenario, question, options?, expected, article, salt, weight}))"
_BODY = ("scenario", "question", "options", "expected", "article")


def item_hash(item: Document) -> str:
    # AIO's own items have no salt, and their hashes leave out the weight too.
    fields = (*_BODY, "salt", "weight") if item.get("salt") else _BODY
    body = {field: item[field] for field in fields if item.get(field) is not None}
    return sha256_hex(item["id"].encode() + jcs(body))


def pool_hashes(items: Iterable[Document]) -> list[schemas.ItemHash]:
    """The `hashes` of a commitment. The SHA-256 of their JCS is its `snapshotSha256`."""
    return [{"id": item["id"], "sha256": item_hash(item)} for item in sorted(items, key=lambda i: i["id"])]
