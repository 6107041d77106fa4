"""The state file: the checkpoint and keys that an earlier audit saw."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aioq.errors import Invalid
from aioq.formats.checkpoint import Checkpoint, open_checkpoint
from aioq.formats.jsonfile import read_json, well_formed
from aioq.formats.signatures import read_key_document
from aioq.private_files import write_private_file
from aioq.verification.audit.log import Log
from aioq.verification.checks import Keys


class State(NamedTuple):
    checkpoint: Checkpoint
    keys: Keys


def _load(path: Path) -> State | None:
    if not path.exists():
        return None
    try:
        with well_formed("It"):
            document = read_json(path, max_mib=4)
            keys = read_key_document(document)
            return State(open_checkpoint(document["checkpoint"], keys), keys)
    except Invalid as error:
        raise Invalid(f"{path} is not a state file of aioq audit, and was left alone. {error.message}") from error


def _breaks(saved: State, log: Log) -> Iterator[tuple[str, str]]:
    then, now = saved.checkpoint, log.checkpoint
    if then.origin != now.origin:
        yield "checkpoint", f"The log was {then.origin} and is now {now.origin}: another registry, or a new log."
    elif then.size > now.size:
        yield "checkpoint", f"The log shrank from {then.size} leaves to {now.size}."
    elif then.size > log.tree.size or log.tree.root_at(then.size) != then.root:
        yield "checkpoint", f"The log's first {then.size} leaves are no longer those that were signed then."
    for kid, key in saved.keys.items():
        if log.keys.get(kid) != key:
            yield kid, "This key has changed." if kid in log.keys else "This key is no longer published."


def advance(path: Path, log: Log) -> None:
    """Checks the log against the file, and replaces the file only with a checkpoint that extends it."""
    try:
        saved = _load(path)
        # Another audit may have saved a newer checkpoint while this one read the log.
        log.catch_up()
        breaks = list(_breaks(saved, log)) if saved else []
        for subject, message in breaks:
            log.findings.add("history", subject, message)
        if saved:
            log.findings.counts["savedLeaves"] = saved.checkpoint.size
        if log.sound and not breaks:
            document = {"checkpoint": log.note, "keys": [key.jwk() for key in log.keys.values()]}
            write_private_file(path.resolve(), json.dumps(document, indent=2).encode() + b"\n")
            log.findings.state_saved = True
    except OSError as error:
        raise Invalid(f"Cannot keep the state in {path}: {error.strerror}.") from error
