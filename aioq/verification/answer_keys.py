"""The answer keys that anyone can have: Gate A's, the retired variants' and the starter pool's."""

from collections.abc import Iterator
from importlib.resources import files

from aioq.client import Registry
from aioq.errors import Invalid, NotFound
from aioq.formats.canonical import Document, jcs, jcs_sha256
from aioq.formats.commitment import item_hash
from aioq.formats.jsonfile import parse_json


def item_text(item: Document) -> bytes:
    """A variant is served under a handle, so only its text tells which one it is."""
    options = [(option["id"], option["label"]) for option in item.get("options") or ()]
    return jcs([item["scenario"], item["question"], options])


def gate_a_items(registry: Registry, record: Document) -> list[Document]:
    """With their keys, and checked against the hash that the record signs."""
    conditions = record["conditions"]
    path = f"/content/standards-packs/item-banks/{record['packId']}.public.json"
    items = _published(registry, path, epoch=conditions["bankEpoch"])["items"]
    if jcs_sha256(items) != conditions["gateASha256"]:
        raise Invalid("The published Gate A is not the one that it was scored on.")
    return items


def public_variants(registry: Registry, record: Document) -> Iterator[Document]:
    """Those of the record's pool. A retired one is checked against the commitment that the record signs."""
    conditions, path = record["conditions"], f"/content/bench-items/{record['packId']}"
    hashes = _published(registry, f"{path}.gateb-commitment.json", epoch=conditions["bankEpoch"])["hashes"]
    if jcs_sha256(hashes) != conditions["poolSnapshotSha256"]:
        raise Invalid("The published commitment is not that of the pool that it was drawn from.")
    committed = {entry["id"]: entry["sha256"] for entry in hashes}
    for variant in _published(registry, f"{path}.gateb-retired.json")["items"]:
        if sha256 := committed.pop(variant["id"], None):
            if item_hash(variant) != sha256:
                raise Invalid(f"The retired variant {variant['id']} is not the one that was committed.")
            yield variant
    if conditions["poolVisibility"] == "public":
        # Each registry salts these anew, so the commitment vouches for their ids alone.
        yield from (variant for variant in _starter_pool(record) if variant["id"] in committed)


def _starter_pool(record: Document) -> list[Document]:
    """Empty unless the record is of the very version that ships here, since another may have other keys."""
    pack, pool = (
        parse_json((files("itembank") / "starter" / name).read_bytes(), name)
        for name in ("eu-ai-act.pack.json", "eu-ai-act.pool.json")
    )
    return pool["items"] if (pack["id"], pack["version"]) == (record["packId"], record["packVersion"]) else []


def _published(registry: Registry, path: str, **query: int) -> Document:
    try:
        return registry.get(path, **query)
    except NotFound as error:
        raise Invalid(f"The registry does not publish {path} for this record's epoch.") from error
