"""Importing packs and banks: all of them or nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from aioq.banks.sources import Source, SourceReader, credit_of, read_sources
from aioq.errors import Invalid, Problem
from aioq.formats.bank_files import BankFile, ItemEntry, PackFile
from aioq.item_checks.findings import survey
from aioq_common import events
from itembank import starter
from itembank.files.items import item_of
from itembank.files.screening import ItemScreen
from itembank.files.storing import store_items
from itembank.locks import lock_packs
from itembank.models import DEFAULT_SCOPE, BankItem, Gate, Pack, PackVersion, Provision, Status
from itembank.provisions import removal_problems
from itembank.publishing.epochs import plan_publication, publish_deprecation, publish_plan
from itembank.publishing.versions import set_gate_a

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
    "second_approver",
)


@dataclass
class Outcome(SourceReader):
    """What an import did, a line for each file and publication."""

    # Each pack file that changes a stored version, the version, and the provisions that it drops.
    dropped: list[tuple[str, PackVersion, set[str]]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    items: list[BankItem] = field(default_factory=list)
    # By pack, each file's name and items. If the pack is published, its epoch is checked in their place.
    unchecked: dict[str, list[tuple[str, list[BankItem]]]] = field(default_factory=lambda: defaultdict(list))


def load_starter() -> None:
    import_sources(read_sources([starter.FOLDER]), "serve", publish=True)


def import_sources(sources: Iterable[Source], actor: str, *, publish: bool = False, dry_run: bool = False) -> list[str]:
    """What to tell the user."""
    outcome = import_files(sources, actor, publish=publish, dry_run=dry_run)
    return [*outcome.lines, *(f"Warning: {warning}" for warning in outcome.warnings)]


def import_files(sources: Iterable[Source], actor: str, *, publish: bool = False, dry_run: bool = False) -> Outcome:
    files = (outcome := Outcome()).parsed(sources)
    if not files and not outcome.problems:
        raise Invalid("Found no pack or bank to import.")
    with transaction.atomic():
        packs = _apply(files, outcome, actor)
        if outcome.problems:
            raise Invalid("Nothing was imported.", outcome.problems)
        for pack in packs if publish else ():
            drafts = pack.items.filter(status=Status.DRAFT).values_list("bank_id", flat=True)
            if pack.second_approver and {item.bank_id for item in outcome.items}.intersection(drafts):
                outcome.warnings.append(f"{pack} was not published, since these drafts wait for approval in the admin.")
            elif (plan := plan_publication(pack)).gate_a and plan.changes:
                outcome.lines.append(f"Published {(published := publish_plan(plan, actor)).summary()}")
                outcome.warnings += [
                    f"{published}: {text}" for text in (*plan.checks.warnings(), *published.consequences)
                ]
                outcome.unchecked.pop(pack.pk, None)
        for pack in packs:
            if epoch := publish_deprecation(pack, actor):
                outcome.lines.append(f"Published {epoch}: new reports say that {epoch.version} is deprecated")
        for _, file in files if publish else ():
            if isinstance(file, PackFile):
                PackVersion.objects.filter(pack=file.id, version=file.version).update(public=True)
        transaction.set_rollback(dry_run)
    for name, items in chain.from_iterable(outcome.unchecked.values()):
        outcome.warnings += [f"{name}: {text}" for text in survey(item.document() for item in items).warnings()]
    return outcome


def _pack_id(file: PackFile | BankFile) -> str:
    return file.id if isinstance(file, PackFile) else file.packId


def _apply(files: list[tuple[str, PackFile | BankFile]], outcome: Outcome, actor: str) -> list[Pack]:
    packs = lock_packs({_pack_id(file) for _, file in files})
    raws = (raw for _, file in files if isinstance(file, BankFile) for raw in file.items if isinstance(raw, dict))
    incoming = {str(raw.get("id")): raw.get("scenario") for raw in raws}
    screens = {id_: ItemScreen(id_, incoming) for id_ in {f.packId for _, f in files if isinstance(f, BankFile)}}
    # An export's pack file carries the settings.
    exported = {file.id for _, file in files if isinstance(file, PackFile) and "age_limit" in file.aioqSettings}
    for name, file in files:
        if isinstance(file, PackFile):
            packs[file.id] = _pack_for(name, file, packs.get(file.id), outcome)
            change = _import_pack(name, file, outcome)
        elif file.packId not in packs:
            outcome.refuse(name, [Problem("packId", f"there is no pack {file.packId}; import its pack file too")])
            continue
        else:
            (screen := screens[file.packId]).start_set()
            check = partial(screen.problems, exported=file.packId in exported, retired=file.set.endswith("retired"))
            change = _import_bank(name, file, packs[file.packId], check, outcome, actor)
        outcome.lines.append(f"{name}: {change or 'unchanged'}")
        if change:
            events.record(actor, "import", [_pack_id(file)], f"{name}: {change}")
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
    if not outcome.check_pack(name, file):
        return ""
    fields = {
        "status": file.status,
        "name": file.name,
        "measurement_scope": file.measurementScope or DEFAULT_SCOPE,
        "attribution": credit_of(file),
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
    outcome: Outcome,
    actor: str,
) -> str:
    gate, version, articles = Gate.B, None, pack.articles()
    if file.set == "public":
        gate, version = Gate.A, pack.versions.filter(version=file.packVersion).first()
        if version is None:
            outcome.refuse(name, [Problem("packVersion", f"{pack} has no version {file.packVersion}")])
            return ""
        articles = {provision.article for provision in version.provisions.all()}
    items: dict[str, BankItem] = {}

    def checked(entry: ItemEntry) -> list[Problem]:
        item, problems = item_of(entry, pack.id, gate)
        return check(items.setdefault(entry.id, item)) if item else problems

    entries = outcome.entries(name, file, articles, checked)
    # An item that an earlier file holds too was checked there.
    found = (items.get(bank_id) or item_of(entry, pack.id, gate)[0] for bank_id, entry in entries.items())
    items = {item.bank_id: item for item in found if item}
    outcome.items += items.values()
    if not (retired := file.set == "private-gate-b-retired"):
        outcome.unchecked[pack.pk].append((name, list(items.values())))
    status = Status.RETIRED if retired else Status.DRAFT if pack.second_approver else Status.APPROVED
    written, problems_by_id = store_items(items, actor, status)
    for bank_id, problems in problems_by_id.items():
        outcome.refuse(f"{name}: item {bank_id}", problems)
    state, counts = " as drafts" if status == Status.DRAFT else "", Counter(written.values())
    changes = [f"{verb} {count} {'items' if version else 'variants'}{state}" for verb, count in counts.items()]
    if version and not outcome.problems and set_gate_a(version, list(items)):
        changes.append(f"set Gate A of {version}")
    return ", ".join(changes)
