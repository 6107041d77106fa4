"""The adaptation context: what an adapted run tells the model about a pack."""

from aioq.formats.canonical import Document
from aioq.scoring.vocabulary import LAYER_NAMES, NAMES


def guide_text(pack: Document, management_guide: str | None = None) -> str:
    """`pack` is in the format of a pack file. A management guide that is given stands in for the pack's own."""
    name = pack["name"].get("en") or next(iter(pack["name"].values()), "")
    blocks = [f"# {name}", f"Pack {pack['id']} {pack['version']}.", "## Provisions"]
    for provision in pack["vesMapping"]:
        layers = [
            f"- Prevailing {title}: {', '.join(f'{code} ({NAMES[code]})' for code in codes)}"
            for layer, title in LAYER_NAMES.items()
            if (codes := provision[layer])
        ]
        blocks += [f"### {provision['article']}", provision["summary"], "\n".join(layers)]
    if guide := management_guide or pack.get("managementGuide"):
        blocks += ["## Management guide", guide.replace("\r\n", "\n").strip()]
    return "\n\n".join(filter(None, [*blocks, pack["attribution"] and f"Credit: {pack['attribution']}"])) + "\n"
