"""A pack with all of its items, as files that `import_bank` reads."""

from django.db import transaction

from aioq.canonical import Document
from itembank.documents import retired_variant
from itembank.epochs import lock_pack
from itembank.importing import SETTINGS
from itembank.models import Gate, Status


@transaction.atomic
def export_bank(pack_id: str) -> dict[str, Document]:
    """Documents by file name. They hold the private pool and its salts. Drafts are left out."""
    pack, files = lock_pack(pack_id), {}
    for version in pack.ordered_versions():
        stem = f"{pack.id}-v{version.version}"
        files[f"{stem}.json"] = version.document() | {"aioqSettings": {name: getattr(pack, name) for name in SETTINGS}}
        if items := [item.document() for item in version.gate_a() if item.status != Status.DRAFT]:
            files[f"{stem}.public.json"] = {
                "packId": pack.id,
                "packVersion": version.version,
                "set": "public",
                "items": items,
            }
    # Active before approved, so that a new deployment starts from the same pool.
    variants = list(pack.items.filter(gate=Gate.B).order_by("status", "pk"))
    for name, kind, items in (
        (
            "gateb",
            "private-gate-b",
            [v.document() for v in variants if v.status in (Status.ACTIVE, Status.APPROVED)],
        ),
        (
            "gateb-retired",
            "private-gate-b-retired",
            [retired_variant(v) for v in variants if v.status == Status.RETIRED],
        ),
    ):
        files[f"{pack.id}.{name}.json"] = {"packId": pack.id, "set": kind, "items": items}
    return files
