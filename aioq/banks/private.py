"""The items of a private study, with their keys: from files, the starter pack or a registry."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from aioq.banks.guide import guide_text
from aioq.banks.sources import Source, SourceReader, credit_of, read_sources
from aioq.client import Registry
from aioq.errors import Invalid, NotFound, Problem
from aioq.formats.bank_files import BankFile, ItemEntry, PackFile
from aioq.formats.canonical import Document, jcs_sha256
from aioq.item_checks.flaws import Duplicates, flaws
from aioq.scoring.bands import GATES
from aioq.scoring.points import DEFAULT_LAYER_WEIGHTS, LAYER_WEIGHT_RANGE
from aioq.scoring.study import StudyPaper

STARTER = "starter"
_SCORED = ("article", "scenario", "question", "responseFormat", "options", "weight")
_UNUSABLE = "The bank cannot be used."


class PrivateBank(NamedTuple):
    # In the shape of a served paper, and with each item's article, key and rationale.
    paper: dict[str, Any]
    # None if no pack file was given.
    guide: str | None
    notes: list[str]


def starter_sources() -> Iterator[Source]:
    # The package's folder is only looked up, since its modules import Django.
    return read_sources(sorted(Path(str(files("itembank") / "starter")).glob("*.json")))


def bank_from_files(locations: Sequence[str], pack_id: str | None = None) -> PrivateBank:
    found = (starter_sources() if location == STARTER else read_sources([Path(location)]) for location in locations)
    return _bank((source for sources in found for source in sources), pack_id)


def bank_from_registry(registry: Registry, pack_id: str) -> PrivateBank:
    """Gate A and the retired variants, whose keys the registry publishes."""
    name = quote(pack_id, safe="")
    paths = f"/content/standards-packs/item-banks/{name}.public.json", f"/content/bench-items/{name}.gateb-retired.json"
    public, retired = (Source(registry.base_url + path, registry.get(path)) for path in paths)
    weights = registry.get(f"/api/standards-packs/{name}").get("layerWeights") or {}
    return _bank([public, retired], pack_id, {f"weight_{layer}": weight for layer, weight in weights.items()})


def study_paper(paper: Document) -> StudyPaper:
    """What scores answers to a private paper."""
    gates = {gate: {item["id"]: item for item in paper[gate]["items"]} for gate in GATES}
    return StudyPaper.of(gates, paper["gateB"]["provisions"], paper["layerWeights"])


def _bank(sources: Iterable[Source], pack_id: str | None, settings: Document | None = None) -> PrivateBank:
    reader = SourceReader()
    named = reader.parsed(sources)
    if reader.problems:
        raise Invalid(_UNUSABLE, reader.problems)
    pack_id = _chosen_pack({file.packId for _, file in named if isinstance(file, BankFile)}, pack_id)
    packs = {name: file for name, file in named if isinstance(file, PackFile) and file.id == pack_id}
    banks = {name: file for name, file in named if isinstance(file, BankFile) and file.packId == pack_id}
    versions = {pack.version: pack for name, pack in packs.items() if reader.check_pack(name, pack)}
    public: dict[str | None, dict[str, ItemEntry]] = {}
    variants: dict[str, ItemEntry] = {}
    for name, bank in banks.items():
        # What a registry has published can no longer be mended.
        published = settings is not None or bank.set.endswith("retired")
        check = partial(_unfit, None if published else Duplicates())
        if bank.set != "public":
            variants |= reader.entries(name, bank, _articles(versions.values(), bank), check)
        elif versions and bank.packVersion not in versions:
            reader.refuse(name, [Problem("packVersion", f"{pack_id} has no version {bank.packVersion}")])
        else:
            own = (pack for pack in versions.values() if pack.version == bank.packVersion)
            public[bank.packVersion] = reader.entries(name, bank, _articles(own, bank), check)
    version = _current(public or versions, versions)
    pack, weights = versions.get(version or ""), DEFAULT_LAYER_WEIGHTS
    for name in (name for name in packs if packs[name] is pack):
        weights = _layer_weights(packs[name].aioqSettings, name, reader)
    weights = _layer_weights(settings, "The registry's pack", reader) if settings else weights
    if reader.problems:
        raise Invalid(_UNUSABLE, reader.problems)
    gate_a = list(public.get(version, {}).values())
    if not gate_a and not variants:
        raise Invalid(f"The bank has no items for {pack_id}.")
    paper = {"packId": pack_id, "packVersion": version, **_paper(gate_a, list(variants.values()), pack, weights)}
    return PrivateBank(paper, _guide(pack) if pack else None, reader.lines)


def _guide(pack: PackFile) -> str:
    own = str(pack.aioqSettings.get("management_guide") or "")
    return guide_text(pack.model_dump() | {"attribution": credit_of(pack)}, own)


def _unfit(duplicates: Duplicates | None, entry: ItemEntry) -> list[Problem]:
    return [*flaws(item := _item(entry)), *duplicates.problems(item)] if duplicates else []


def _chosen_pack(pack_ids: set[str], wanted: str | None) -> str:
    offer = f"Give --pack one of: {', '.join(sorted(pack_ids))}."
    if not pack_ids:
        raise Invalid("Found no bank. --bank takes JSON files with a set and items, a folder of them, or starter.")
    if wanted and wanted not in pack_ids:
        raise NotFound(f"The bank has no items for that pack. {offer}")
    if not wanted and len(pack_ids) > 1:
        raise Invalid(f"The bank has items of {len(pack_ids)} packs. {offer}")
    return wanted or min(pack_ids)


def _articles(packs: Iterable[PackFile], bank: BankFile) -> list[str]:
    """Without a pack file, the provisions are those that the items name."""
    mapped = [entry.article for pack in packs for entry in pack.vesMapping]
    return mapped or [" ".join(str(raw["article"]).split()) for raw in bank.items if _has_article(raw)]


def _has_article(raw: Any) -> bool:
    return isinstance(raw, dict) and "article" in raw


def _current(candidates: Iterable[str | None], packs: dict[str, PackFile]) -> str | None:
    """The highest version that is not deprecated, as in a registry."""

    def rank(version: str | None) -> tuple[bool, list[int]]:
        deprecated = version in packs and packs[version].status == "deprecated"
        return not deprecated, [int(number) for number in (version or "0").split(".")]

    return max(candidates, key=rank, default=None)


def _layer_weights(settings: Document, name: str, reader: SourceReader) -> dict[str, float]:
    weights, (least, most) = dict(DEFAULT_LAYER_WEIGHTS), LAYER_WEIGHT_RANGE
    for layer in weights:
        if (given := settings.get(f"weight_{layer}")) not in (None, ""):
            try:
                weights[layer] = float(str(given))
            except ValueError:
                weights[layer] = 0
            if not least <= weights[layer] <= most:
                reader.refuse(name, [Problem(f"aioqSettings.weight_{layer}", f"must be from {least} to {most}")])
    return weights


def _paper(
    gate_a: list[ItemEntry], gate_b: list[ItemEntry], pack: PackFile | None, weights: dict[str, float]
) -> dict[str, Any]:
    order = {entry.article: place for place, entry in enumerate(pack.vesMapping)} if pack else {}
    provisions = sorted(dict.fromkeys(entry.article for entry in gate_b), key=lambda name: order.get(name, len(order)))
    items_a, items_b = list(map(_item, gate_a)), list(map(_item, gate_b))
    # Of all that can change a score, so that a new rationale or another order of files leaves it the same.
    scored = [{item["id"]: [item[key] for key in (*_SCORED, "expected")] for item in at} for at in (items_a, items_b)]
    return {
        "bankSha256": jcs_sha256([*scored, weights]),
        "layerWeights": weights,
        "gateA": {"items": items_a},
        "gateB": {"provisions": provisions, "items": items_b},
    }


def _item(entry: ItemEntry) -> dict[str, Any]:
    return {
        "id": entry.id,
        **entry.model_dump(include={*_SCORED, "rationale"}),
        "expected": entry.expected.model_dump(exclude_defaults=True),
    }
