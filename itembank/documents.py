"""What is public of packs and banks."""

from typing import Any, cast

from django.db.models import Count, QuerySet

from aioq.banks.guide import guide_text
from aioq.errors import NotFound
from aioq.formats.canonical import timestamp
from aioq.formats.commitment import HASHED_FIELDS
from aioq.formats.schemas import Signature
from aioq.formats.signatures import KEY_DOCUMENT_PATH
from aioq_common.links import public_url
from itembank import schemas
from itembank.banks import Bank, pack_key
from itembank.models import BankItem, Epoch, Pack, PackVersion, current_among
from itembank.publishing.pools import STUDY_PER_PROVISION


def public_packs() -> QuerySet[Pack]:
    packs = Pack.objects.filter(versions__public=True).distinct().prefetch_related("versions")
    return packs.select_related("epoch").defer(*(f"epoch__{name}" for name in Epoch.BULKY))


def find_pack(pack_id: str) -> Pack:
    if pack := public_packs().filter(pk=pack_key(pack_id)).first():
        return pack
    raise NotFound("There is no such pack. /api/standards-packs lists them.")


def public_versions(pack: Pack) -> list[PackVersion]:
    return [version for version in pack.ordered_versions() if version.public]


def find_version(pack: Pack, number: str | None = None) -> PackVersion:
    versions = public_versions(pack)
    if number is None:
        return current_among(versions) or versions[-1]
    if version := next((version for version in versions if version.version == number), None):
        return version
    raise NotFound("The pack has no such version.")


def pack_summary(pack: Pack, version: PackVersion) -> schemas.PackSummary:
    epoch = pack.epoch
    return {
        "id": pack.id,
        "name": version.name,
        "version": version.version,
        "versions": [each.version for each in public_versions(pack)],
        "status": version.status,
        "attribution": version.attribution,
        "measurable": bool(epoch and epoch.measurable),
        "epoch": epoch.number if epoch else None,
        "poolVisibility": epoch.visibility if epoch else None,
        "blindBaseline": epoch.blind_baseline if epoch else None,
    }


def pack_list() -> schemas.PackList:
    return {"packs": [pack_summary(pack, find_version(pack)) for pack in public_packs()]}


def pack_document(pack_id: str, number: str | None = None) -> schemas.Pack:
    pack = find_pack(pack_id)
    version = find_version(pack, number)
    public_set = public_url(f"/content/standards-packs/item-banks/{pack.id}.public.json") if pack.epoch else None
    file, epoch = version.document(), pack.epoch
    document: schemas.Pack = {
        **pack_summary(pack, version),
        "measurementScope": file["measurementScope"],
        "vesMapping": file["vesMapping"],
        "itemBankRef": {"publicSet": public_set, "privateSet": None},
        "studyItemCount": _study_size(epoch) if epoch and epoch.measurable else 0,
        "sealedItemCount": epoch.sealed_size if epoch and epoch.sealed_measurable else 0,
        "layerWeights": epoch.layer_weights if epoch else None,
    }
    # The file's other keys are served as they were imported.
    return cast(schemas.Pack, file | document)


def adaptation_context(pack_id: str, number: str | None = None) -> str:
    """Of the version that attempts are drawn from, unless another is named."""
    pack = find_pack(pack_id)
    measured = [version for version in pack.versions.all() if pack.epoch and version.pk == pack.epoch.version_id]
    version = measured[0] if measured and number is None else find_version(pack, number)
    return guide_text(version.document(), pack.management_guide)


def _study_size(epoch: Epoch) -> int:
    sizes = epoch.pool.values("article").annotate(size=Count("pk")).values_list("size", flat=True)
    return len(epoch.gate_a) + sum(min(size, STUDY_PER_PROVISION) for size in sizes)


def gate_a_items(bank: Bank) -> schemas.GateAItems:
    return {
        "packId": bank.epoch.pack_id,
        "packVersion": bank.epoch.version.version,
        "count": len(bank.gate_a),
        "items": bank.served_gate_a,
    }


def public_bank(epoch: Epoch) -> schemas.PublicBank:
    return {
        "packId": epoch.pack_id,
        "packVersion": epoch.version.version,
        "set": "public",
        "epoch": epoch.number,
        "attribution": epoch.version.attribution,
        "items": epoch.gate_a,
    }


def commitment(epoch: Epoch) -> schemas.Commitment:
    signature: Signature = epoch.signature
    return {
        "packId": epoch.pack_id,
        "set": "private-gate-b",
        "epoch": epoch.number,
        "snapshotAt": timestamp(epoch.created_at),
        "itemCount": epoch.pool_size + epoch.sealed_size,
        "algorithm": "sha256",
        "hashedFields": HASHED_FIELDS,
        "snapshotSha256": epoch.snapshot_sha256,
        "hashes": epoch.pool_hashes(),
        **signature,
        "publicKeyUrl": public_url(KEY_DOCUMENT_PATH),
        "note": "snapshotSha256 hashes the RFC 8785 form of `hashes`. The signature covers that hex string.",
        "limits": [
            "This shows that the variants did not change afterwards, not that they are good ones.",
            "A variant's salt stays secret until 25 hours after it retires. Only then can its hash be checked.",
        ],
    }


def retired_variant(variant: BankItem) -> schemas.RetiredItem:
    assert variant.retired_at
    item: Any = variant.document()
    return item | {
        "retiredAt": timestamp(variant.retired_at),
        "exposureCount": variant.exposure_count,
        **({"imported": True} if variant.imported_retired else {}),
    }
