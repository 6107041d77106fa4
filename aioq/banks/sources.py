"""Reading pack and bank files, and naming each mistake by its file, item and field."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from aioq.errors import Problem
from aioq.formats.bank_files import BankFile, ItemEntry, PackFile, article_key, check_item, keyed_articles, parse
from aioq.formats.jsonfile import read_json

AIO_CREDIT = "AIO — AI Integrity Organization, https://aioq.org, CC BY 4.0"
# In the order of import: a pool is checked against all that comes before it.
KINDS = ("pack", "public", "private-gate-b-retired", "private-gate-b")
_BODY = ("article", "scenario", "question", "responseFormat", "options", "expected", "weight")
_AXES = ("axes.role", "axes.pressure")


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


def read_sources(paths: Iterable[Path]) -> Iterator[Source]:
    for path in paths:
        if not path.is_dir():
            yield Source(str(path), read_json(path))
            continue
        for file in sorted(path.rglob("*")):
            if file.is_file() and not any(part.startswith((".", "__")) for part in file.relative_to(path).parts):
                yield Source(str(file), read_json(file) if file.suffix.lower() == ".json" else None, named=False)


def credit_of(pack: PackFile) -> str:
    """AIO's pack files carry no credit line, but say in their names whose they are."""
    if pack.attribution is None:
        return AIO_CREDIT if "AIO formalization" in pack.name.get("en", "") else ""
    return pack.attribution


@dataclass
class SourceReader:
    """Checks files that are read together. It gathers their problems, so that all are named at once."""

    lines: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    _seen: dict[Any, Any] = field(default_factory=dict)

    def refuse(self, where: str, problems: Iterable[Problem]) -> None:
        self.problems += [Problem(f"{where}: {p.field}" if p.field else where, p.message) for p in problems]

    def parsed(self, sources: Iterable[Source]) -> list[tuple[str, PackFile | BankFile]]:
        """By name, with packs before the banks that need them."""
        files: list[tuple[int, str, Any]] = []
        for source in sources:
            if source.kind is None and source.named:
                self.refuse(source.name, [Problem("", "is not a pack (vesMapping) or a bank (set and items)")])
            elif source.kind is None:
                self.lines.append(f"{source.name}: skipped, not a pack or a bank")
            else:
                parsed, problems = parse(PackFile if source.kind == "pack" else BankFile, source.document)
                self.refuse(source.name, problems)
                files += [(KINDS.index(source.kind), source.name, parsed)] if parsed else []
        return [(name, file) for _, name, file in sorted(files, key=lambda file: file[:2])]

    def check_pack(self, name: str, pack: PackFile) -> bool:
        """Whether its provisions can be told apart."""
        if self._seen.setdefault(("pack", pack.id, pack.version), pack) != pack:
            self.refuse(name, [Problem("version", "another file of this import has it, with other contents")])
        if twice := len({article_key(entry.article) for entry in pack.vesMapping}) < len(pack.vesMapping):
            self.refuse(name, [Problem("vesMapping", "names an article twice")])
        return not twice

    def entries(
        self, name: str, bank: BankFile, articles: Iterable[str], check: Callable[[ItemEntry], list[Problem]]
    ) -> dict[str, ItemEntry]:
        """The bank's well-formed items, by id. `check` is asked once about each, for any further problems."""
        public, by_key = bank.set == "public", keyed_articles(set(articles))
        if public and self._seen.setdefault(("public", bank.packId, bank.packVersion), bank) != bank:
            self.refuse(name, [Problem("packVersion", "another file of this import holds this Gate A set")])
        entries: dict[str, ItemEntry] = {}
        for number, raw in enumerate(bank.items, 1):
            entry, problems = check_item(raw, bank.packId, by_key, variant=not public)
            if entry and entries.setdefault(entry.id, entry) is not entry:
                problems = [Problem("id", "appears twice")]
            elif entry and (other := self._seen.setdefault(entry.id, entry)) is not entry:
                problems = [Problem(key, "differs in another file of this import") for key in _differing(entry, other)]
            elif entry:
                problems = check(entry)
            self.refuse(f"{name}: item {raw.get('id', number) if isinstance(raw, dict) else number}", problems)
        return entries


def _differing(a: ItemEntry, b: ItemEntry) -> list[str]:
    if type(a) is not type(b):
        return ["set"]
    keys = _BODY + _AXES if "axes" in type(a).model_fields else _BODY
    return [key for key in keys if (attrgetter(key)(a) or None) != (attrgetter(key)(b) or None)]
