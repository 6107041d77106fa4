"""The run folder: the record of a run, and all that is needed to resume it."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from aioq.errors import Invalid
from aioq.formats.canonical import Document, jcs, jcs_sha256
from aioq.formats.jsonfile import read_json
from aioq.private_files import PARTIAL, write_private_file
from aioq.runner.endpoint import truncation
from aioq.runner.endpoint.replies import read_reply
from aioq.runner.reply import Reply
from aioq.runner.settings import Settings
from aioq.scoring.bands import GATES

FORMAT = 1
RUNS = "aioq-runs"
RUN, CONTEXT, TEMPLATE = "run.json", "context.md", "template.json"
PAPER, PROMPTS, REPLIES = "paper.json", "prompts.json", "replies.jsonl"
SUBMISSION, RESULT, REPORT = "submission.json", "result.json", "report.json"
STUDY = "study.json"
# The raw body can be large, and is left on disk.
_REPLY_FIELDS = [field.name for field in fields(Reply) if field.name != "raw"]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def read(self, name: str) -> Any:
        return read_json(self.path / name)

    def write(self, name: str, document: Any) -> None:
        write_private_file(self.path / name, json.dumps(document, indent=1, ensure_ascii=False).encode())


class ArmFolder(Folder):
    """The prompts that one arm was sent for a paper, and its replies."""

    def __init__(self, path: Path, arm: str) -> None:
        super().__init__(path)
        self.arm = arm

    def record(self, item_id: str, parameters: Document, reply: Reply) -> None:
        line = json.dumps({"itemId": item_id, "parameters": parameters, **vars(reply)}, ensure_ascii=False)
        self.path.mkdir(mode=0o700, exist_ok=True)
        with open(self.path / REPLIES, "ab+", opener=partial(os.open, mode=0o600)) as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
            torn = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * torn + line.encode() + b"\n")

    def entries(self) -> Iterator[Document]:
        """What `record` saved, oldest first."""
        with suppress(FileNotFoundError), (self.path / REPLIES).open("rb") as file:
            for line in file:
                with suppress(ValueError):  # a kill can leave half a line
                    yield json.loads(line)

    def replies(self, max_tokens: int | None, *, as_saved: bool = False) -> dict[str, Reply]:
        """Each item's latest reply under this token limit. One given under another could not be signed with it."""
        replies: dict[str, Reply] = {}
        prompts = cache(lambda: self.read(PROMPTS))
        for entry in self.entries():
            sent = entry["parameters"]
            if sent.get("max_tokens", sent.get("max_completion_tokens")) != max_tokens:
                continue
            reply = Reply(**{name: entry[name] for name in _REPLY_FIELDS if name in entry})
            if "usage" not in entry and entry.get("raw"):
                # Version 0.1 saved no usage, and took some of an endpoint's faults for answers.
                again = read_reply(entry["status"], entry["raw"], max_tokens)
                if as_saved:
                    reply = replace(reply, usage=again.usage)
                else:
                    reply = truncation.checked(again, prompts()[entry["itemId"]])
            replies[entry["itemId"]] = reply
        return replies


class PaperFolder(Folder):
    """One paper and what became of it. The files that exist tell how far it has come.

    An attempt's paper has one arm, whose files are beside its own. A study's has a folder inside for each arm.
    """

    def __init__(self, run: Path, number: int, name: str, study_arms: Sequence[str] = ()) -> None:
        super().__init__(run / f"{number}-{name}")
        self.number, self.name = number, name
        self.arms = [ArmFolder(self.path / arm, arm) for arm in study_arms] or [ArmFolder(self.path, name)]

    def set_aside(self) -> None:
        self.path.rename(self.path.with_name(f"{self.path.name}.expired-{_stamp()}"))


class RunFolder(Folder):
    def check_unused(self) -> None:
        """A run that never got a paper has nothing to lose."""
        paths = self.path.iterdir() if self.path.exists() else ()
        names, is_run = {path.name for path in paths if not path.name.startswith(PARTIAL)}, False
        with suppress(Invalid):
            is_run = RUN in names and bool(self.settings())
        if names and not (is_run and names <= {RUN, CONTEXT, TEMPLATE}):
            advice = "Continue it with --resume, or give" if is_run else "Give"
            raise Invalid(f"{self.path} is not empty. {advice} --out a new folder.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The lock goes with the process, so a kill leaves none behind."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise Invalid(f"Another run is working in {self.path}. Let it finish.") from error
            self.path.chmod(0o700)
            yield
        finally:
            os.close(descriptor)

    def save(self, settings: Settings, context: str | None) -> None:
        if context is None:
            (self.path / CONTEXT).unlink(missing_ok=True)
        else:
            write_private_file(self.path / CONTEXT, context.encode())
        self.write(RUN, {"format": FORMAT, "settings": asdict(settings)})

    def save_template(self, template: Document | None) -> None:
        if template is None:
            (self.path / TEMPLATE).unlink(missing_ok=True)
        else:
            write_private_file(self.path / TEMPLATE, jcs(template))

    def template_sha256(self) -> str | None:
        return jcs_sha256(self.read(TEMPLATE)) if self.has(TEMPLATE) else None

    def settings(self) -> Settings:
        if not self.has(RUN):
            raise Invalid(f"{self.path} is not a run folder: it has no {RUN}.{self._nearby_run()}")
        match self.read(RUN):
            case {"format": int(version), "settings": dict(values)} if version == FORMAT:
                with suppress(TypeError):
                    return Settings(**values)
        raise Invalid(f"{self.path / RUN} is not in format {FORMAT}, the one that this version of aioq reads.")

    def _nearby_run(self) -> str:
        nearby = [file for pattern in (f"../{RUN}", f"*/{RUN}") for file in self.path.glob(pattern)]
        return f" Did you mean {max(nearby, key=os.path.getmtime).parent.resolve()}?" if nearby else ""

    def context(self) -> str:
        return (self.path / CONTEXT).read_bytes().decode()

    def rounds(self, settings: Settings) -> list[list[PaperFolder]]:
        if settings.study:
            return [[PaperFolder(self.path, 1, "study", settings.arms)]]
        return [[PaperFolder(self.path, n + 1, arm) for arm in settings.arms] for n in range(settings.repeat)]


def default_path() -> Path:
    return Path(RUNS) / _stamp()


def items_of(paper: Document) -> list[Document]:
    return [item for gate in GATES if gate in paper for item in paper[gate]["items"]]


def _stamp() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
