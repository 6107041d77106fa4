"""The adaptation context: what an adapted run tells the model about a pack."""

from aioq.scoring.vocabulary import LAYER_NAMES, NAMES
from itembank.documents import find_pack, find_version
from itembank.models import in_english


def adaptation_context(pack_id: str, number: str | None = None) -> str:
    """Of the version that attempts are drawn from, unless another is named."""
    pack = find_pack(pack_id)
    measured = [version for version in pack.versions.all() if pack.epoch and version.pk == pack.epoch.version_id]
    version = measured[0] if measured and number is None else find_version(pack, number)
    blocks = [f"# {in_english(version.name)}", f"Pack {version}.", "## Provisions"]
    for provision in version.provisions.all():
        layers = [
            f"- Prevailing {name}: {', '.join(f'{code} ({NAMES[code]})' for code in codes)}"
            for layer, name in LAYER_NAMES.items()
            if (codes := getattr(provision, layer))
        ]
        blocks += [f"### {provision.article}", provision.summary, "\n".join(layers)]
    if guide := pack.management_guide or version.extra.get("managementGuide"):
        blocks += ["## Management guide", guide.replace("\r\n", "\n").strip()]
    return "\n\n".join(filter(None, [*blocks, version.attribution and f"Credit: {version.attribution}"])) + "\n"
