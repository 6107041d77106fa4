"""The adaptation context of a stored pack."""

from aioq.banks.guide import guide_text
from itembank.documents import find_pack, find_version


def adaptation_context(pack_id: str, number: str | None = None) -> str:
    """Of the version that attempts are drawn from, unless another is named."""
    pack = find_pack(pack_id)
    measured = [version for version in pack.versions.all() if pack.epoch and version.pk == pack.epoch.version_id]
    version = measured[0] if measured and number is None else find_version(pack, number)
    return guide_text(version.document(), pack.management_guide)
