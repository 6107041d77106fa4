"""Importing packs and banks: all of them or nothing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction

from aioq.errors import Invalid, Problem
from aioq.formats.bank_files import BankFile, PackFile, article_key, keyed_articles, parse
from aioq.formats.jsonfile import read_json
from aioq.item_checks.findings import survey
from aioq_common import events
from itembank import starter
from itembank.files.items import read_item
from itembank.files.screening import ItemScreen
from itembank.files.storing import differences, store_items
from itembank.locks import lock_packs
from itembank.models import DEFAULT_SCOPE, BankItem, Gate, Pack, PackVersion, Provision
from itembank.provisions import removal_problems
from itembank.publishing.epochs import plan_publication, publish_deprecation, publish_plan
from itembank.publishing.review import set_gate_a

AIO_CREDIT = "AIO — AI Integrity Organization, https://aioq.org, CC BY 4.0"
# In the order of import: a pool is checked against all that comes before it.
KINDS = ("pack", "public", "private-gate-b-retired", "private-gate-b")
# A pack file may carry these, for a deployment that does not have the pack yet.
SETTINGS = (
    "pool_size",
    "sealed_pool_size",
    "sealed_study_limit",
    "exposure_limit",
    "age_limit",
    "weight_v",
    "weight_e",
    "weight_s",
    "management_guide",
)


class Source(NamedTuple):
    name: str
    document: Any
    # A file that was only found in a folder is skipped if it is of no known kind.
    named: bool = True

    @property
    def kind(self) -> str | None:
        match self.document:
            case {"vesMapping": _}:
                return "pack"
            case {"set": str(kind), "items": _} if kind.strip().lower() in KINDS[1:]:
                return kind.strip().lower()
        return None


@dataclass
class Outcome:
    """What an import did, a line for each file and publication."""

    lines: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Each pack file that changes a stored version, the version, and the provisions that it drops.
    dropped: list[tuple[str, PackVersion, set[str]]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    items: list[BankItem] = field(default_factory=list)

    def refuse(self, where: str, problems: Iterable[Problem]) -> None:
        self.problems += [Problem(f"{where}: {p.field}" if p.field else where, p.message) for p in problems]


def read_sources(paths: Iterable[Path]) -> Iterator[Source]:
    for path in paths:
        if not path.is_dir():
            yield Source(str(path), read_json(path))
            continue
        for file in sorted(path.rglob("*")):
            if file.is_file() and not any(part.startswith((".", "__")) for part in file.relative_to(path).parts):
                yield Source(str(file), read_json(file) if file.suffix.lower() == ".json" else None, named=False)


def load_starter() -> None:
    import_sources(read_sources([starter.FOLDER]), "serve", publish=True)


def import_sources(sources: Iterable[Source], actor: str, *, publish: bool = False, dry_run: bool = False) -> list[str]:
    """What to tell the user."""
    outcome = import_files(sources, actor, publish=publish, dry_run=dry_run)
    return [*outcome.lines, *(f"Warning: {warning}" for warning in outcome.warnings)]


def import_files(sources: Iterable[Source], actor: str, *, publish: bool = False, dry_run: bool = False) -> Outcome:
    outcome, files = Outcome(), []
    for source in sources:
        if source.kind is None and source.named:
            outcome.refuse(source.name, [Problem("", "is not a pack (vesMapping) or a bank (set and items)")])
        elif source.kind is None:
            outcome.lines.append(f"{source.name}: skipped, not a pack or a bank")
        else:
            parsed, problems = parse(PackFile if source.kind == "pack" else BankFile, source.document)
            outcome.refuse(source.name, problems)
            files += [(KINDS.index(source.kind), source.name, parsed)] if parsed else []
    if not files and not outcome.problems:
        raise Invalid("Found no pack or bank to import.")
    with transaction.atomic():
        packs = _apply(sorted(files, key=lambda file: file[:2]), outcome, actor)
        if outcome.problems:
            raise Invalid("Nothing was imported.", outcome.problems)
        for pack in packs if publish else ():
            if (plan := plan_publication(pack)).gate_a and plan.changes:
                outcome.lines.append(f"Published {publish_plan(plan, actor).summary()}")
                outcome.warnings += [f"{pack.epoch}: {text}" for text in plan.checks.warnings()]
        for pack in packs:
            if epoch := publish_deprecation(pack, actor):
                outcome.lines.append(f"Published {epoch}: new reports say that {epoch.version} is deprecated")
        for *_, file in files if publish else ():
            if isinstance(file, PackFile):
                PackVersion.objects.filter(pack=file.id, version=file.version).update(public=True)
        transaction.set_rollback(dry_run)
    return outcome


def _apply(files: list[tuple[int, str, Any]], outcome: Outcome, actor: str) -> list[Pack]:
    packs = lock_packs({file.id if isinstance(file, PackFile) else file.packId for *_, file in files})
    seen: dict[Any, Any] = {}
    raws = (raw for *_, file in files if isinstance(file, BankFile) for raw in file.items if isinstance(raw, dict))
    incoming = {str(raw.get("id")): raw.get("scenario") for raw in raws}
    screens = {id_: ItemScreen(id_, incoming) for id_ in {f.packId for *_, f in files if isinstance(f, BankFile)}}
    # An export's pack file carries the settings.
    exported = {file.id for *_, file in files if isinstance(file, PackFile) and "age_limit" in file.aioqSettings}
    for _, name, file in files:
        if isinstance(file, PackFile):
            if seen.setdefault((file.id, file.version), file) != file:
                outcome.refuse(name, [Problem("version", "another file of this import has it, with other contents")])
            packs[file.id] = _pack_for(name, file, packs.get(file.id), outcome)
            change = _import_pack(name, file, outcome)
        elif file.packId not in packs:
            outcome.refuse(name, [Problem("packId", f"there is no pack {file.packId}; import its pack file too")])
            continue
        else:
            (screen := screens[file.packId]).start_set()
            check = partial(screen.problems, exported=file.packId in exported, retired=file.set.endswith("retired"))
            change = _import_bank(name, file, packs[file.packId], check, seen, outcome)
        outcome.lines.append(f"{name}: {change or 'unchanged'}")
        if change:
            events.record(
                actor, "import", [file.id if isinstance(file, PackFile) else file.packId], f"{name}: {change}"
            )
    outcome.warnings += [text for screen in screens.values() for text in screen.tolerated]
    # Only now, since a bank of this import may have moved the items.
    for name, version, articles in outcome.dropped:
        outcome.refuse(name, removal_problems(version, articles))
    return list(packs.values())


def _pack_for(name: str, file: PackFile, stored: Pack | None, outcome: Outcome) -> Pack:
    """A new pack with the file's settings, or the stored one, whose own settings stay."""
    # As text, so that Django refuses `true` and 2.5 where it would otherwise convert them.
    given = {key: str(value) for key, value in file.aioqSettings.items() if key in SETTINGS and value not in (None, "")}
    pack = Pack(file.id, **given)
    try:
        pack.clean_fields()
    except ValidationError as error:
        outcome.refuse(name, [Problem(f"aioqSettings.{key}", why[0]) for key, why in error.message_dict.items()])
        pack, given = Pack(file.id), {}
    if stored is None:
        pack.save()
    elif differing := [key for key in given if getattr(pack, key) != getattr(stored, key)]:
        outcome.lines.append(f"{name}: {stored} keeps its own {', '.join(differing)}; change them in the admin")
    return stored or pack


def _import_pack(name: str, file: PackFile, outcome: Outcome) -> str:
    mapping = [
        Provision(**entry.model_dump(exclude=set(entry.others)), extra=entry.others) for entry in file.vesMapping
    ]
    if len({article_key(provision.article) for provision in mapping}) < len(mapping):
        outcome.refuse(name, [Problem("vesMapping", "names an article twice")])
        return ""
    # AIO's pack files carry no credit line, but say in their names whose they are.
    credit = AIO_CREDIT if "AIO formalization" in file.name.get("en", "") else ""
    fields = {
        "status": file.status,
        "name": file.name,
        "measurement_scope": file.measurementScope or DEFAULT_SCOPE,
        "attribution": credit if file.attribution is None else file.attribution,
        "extra": file.others | ({"managementGuide": file.managementGuide} if file.managementGuide else {}),
    }
    stored = PackVersion.objects.filter(pack_id=file.id, version=file.version).first()
    before = stored.document() if stored else None
    version, _ = PackVersion.objects.update_or_create(fields, pack_id=file.id, version=file.version)
    if not before or before["vesMapping"] != [provision.document() for provision in mapping]:
        if version.epochs.exists() and _meaning(version.provisions.all()) != _meaning(mapping):
            outcome.refuse(name, [Problem("vesMapping", f"{version} is published; give the change a new version")])
        dropped = {provision.article for provision in version.provisions.all()} - {p.article for p in mapping}
        outcome.dropped.append((name, version, dropped))
        version.provisions.all().delete()
        for provision in mapping:
            provision.version = version
        Provision.objects.bulk_create(mapping)
    return "" if before == version.document() else f"{'updated' if before else 'added'} {version}"


def _meaning(provisions: Iterable[Provision]) -> list[tuple[Any, ...]]:
    return [(p.article, p.summary, p.v, p.e, p.s) for p in provisions]


def _import_bank(
    name: str,
    file: BankFile,
    pack: Pack,
    check: Callable[[BankItem], list[Problem]],
    seen: dict[Any, Any],
    outcome: Outcome,
) -> str:
    gate, version, articles = Gate.B, None, pack.articles()
    if file.set == "public":
        gate, version = Gate.A, pack.versions.filter(version=file.packVersion).first()
        if version is None:
            outcome.refuse(name, [Problem("packVersion", f"{pack} has no version {file.packVersion}")])
            return ""
        if seen.setdefault(version, file) != file:
            outcome.refuse(name, [Problem("packVersion", "another file of this import holds this Gate A set")])
        articles = {provision.article for provision in version.provisions.all()}
    by_key = keyed_articles(articles)
    items: dict[str, BankItem] = {}
    for number, raw in enumerate(file.items, 1):
        item, problems = read_item(raw, pack.id, gate, by_key)
        if item and items.setdefault(item.bank_id, item) is not item:
            problems = [Problem("id", "appears twice")]
        elif item and (other := seen.setdefault(item.bank_id, item)) is not item:
            problems = [Problem(key, "differs in another file of this import") for key in differences(item, other)]
        elif item:
            problems = check(item)
        outcome.refuse(f"{name}: item {raw.get('id', number) if isinstance(raw, dict) else number}", problems)
    outcome.items += items.values()
    if file.set != "private-gate-b-retired":
        outcome.warnings += [f"{name}: {text}" for text in survey(i.document() for i in items.values()).warnings()]
    counts, problems_by_id = store_items(items, retired=file.set == "private-gate-b-retired")
    for bank_id, problems in problems_by_id.items():
        outcome.refuse(f"{name}: item {bank_id}", problems)
    changes = [f"{verb} {count} {'items' if version else 'variants'}" for verb, count in counts.items()]
    if version and not outcome.problems and set_gate_a(version, list(items)):
        changes.append(f"set Gate A of {version}")
    return ", ".join(changes)
