"""Commitments: hashes that pin a private pool without showing it."""

from aioq.formats.canonical import Document, jcs, sha256_hex

HASHED_FIELDS = "sha256(id + JCS({scenario, question, options?, expected, article, salt, weight}))"
_BODY = ("scenario", "question", "options", "expected", "article")


def item_hash(item: Document) -> str:
    # AIO's own items have no salt, and their hashes leave out the weight too.
    fields = (*_BODY, "salt", "weight") if item.get("salt") else _BODY
    body = {field: item[field] for field in fields if item.get(field) is not None}
    return sha256_hex(item["id"].encode() + jcs(body))
