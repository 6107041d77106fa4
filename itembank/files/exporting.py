"""A pack with all of its items, as files that `import_bank` reads."""

import json
from collections.abc import Iterator, Sequence

from django.db import transaction

from aioq.formats.canonical import Document
from aioq_common import events
from itembank.documents import retired_variant
from itembank.files import placement
from itembank.files.importing import SETTINGS
from itembank.locks import lock_pack
from itembank.models import Gate, Pack, Status


@transaction.atomic
def export_bank(pack_id: str, actor: str) -> dict[str, bytes]:
    """Contents by file name. They hold the private pool, its salts and the rationales. Drafts are left out."""
    pack = lock_pack(pack_id)
    events.record(actor, "export", [pack.pk], "The whole pack as JSON")
    return {name: json.dumps(document, ensure_ascii=False, indent=2).encode() for name, document in _documents(pack)}


def _documents(pack: Pack) -> Iterator[tuple[str, Document]]:
    def bank(kind: str, items: Sequence[Document], **more: str) -> Document:
        return {"packId": pack.id, **more, "set": kind, "items": items}

    for version in pack.ordered_versions():
        stem = f"{pack.id}-v{version.version}"
        yield f"{stem}.json", version.document() | {"aioqSettings": {name: getattr(pack, name) for name in SETTINGS}}
        if items := [item.file_entry() for item in version.gate_a() if item.status != Status.DRAFT]:
            yield f"{stem}.public.json", bank("public", items, packVersion=version.version)
    # Active before approved, so that a new deployment starts from the same pool.
    variants = pack.items.filter(gate=Gate.B).order_by("status", "pk")
    usable = variants.filter(status__in=[Status.ACTIVE, Status.APPROVED])
    marked = [variant.file_entry() | {placement.KEY: placement.mark_of(variant)} for variant in usable]
    yield f"{pack.id}.gateb.json", bank("private-gate-b", marked)
    retired = [{**retired_variant(variant), **variant.notes} for variant in variants.filter(status=Status.RETIRED)]
    yield f"{pack.id}.gateb-retired.json", bank("private-gate-b-retired", retired)
