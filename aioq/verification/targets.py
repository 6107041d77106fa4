"""Verifying whatever a user points at: an id, an address, a saved file or a run folder."""

import os
import re
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aioq.client import Registry
from aioq.errors import Invalid
from aioq.formats.jsonfile import read_json
from aioq.formats.records import CERT_ID
from aioq.formats.signatures import PublicKey, read_key_document
from aioq.verification.contents import Contents, contents_of
from aioq.verification.run_folder import verify_run
from aioq.verification.verdict import Verdict
from aioq.verification.verifier import verify as verify_record

MAX_FILE_MIB = 16
_RECORD_URL = re.compile(
    r"(https?://[^?#]+?)/(?:registry|api/certifications)/([^/?#]+)(?:/bundle\.json|/badge\.svg)?/?(?:[?#].*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Verification:
    """It is true only if every record holds and is current."""

    # By the name of each paper's folder. A single record's is under "".
    verdicts: dict[str, Verdict]
    keys_from: str

    @property
    def holds(self) -> bool:
        """Whether all is as it was signed. A withdrawn or outdated record can hold."""
        return all(verdict.holds for verdict in self.verdicts.values())

    @property
    def exit_code(self) -> int:
        return max(verdict.exit_code for verdict in self.verdicts.values())

    def __bool__(self) -> bool:
        return self.exit_code == 0

    @property
    def document(self) -> dict[str, Any]:
        """What `aioq verify --json` prints."""
        if single := self.verdicts.get(""):
            return single.document() | {"keysFrom": self.keys_from}
        reports = [{"folder": name, **verdict.document()} for name, verdict in self.verdicts.items()]
        return {"holds": self.holds, "reports": reports, "keysFrom": self.keys_from}


def verify(
    target: str | os.PathLike[str] | dict[str, Any],
    *,
    server: str | None = None,
    keys: str | os.PathLike[str] | None = None,
) -> Verification:
    """Checks a record's id, its address, a saved file or a run folder, as `aioq verify` does.

    A dict stands for a file's contents. It trusts only the key document in the file `keys`, or else the keys of
    `server` or of the address.
    """
    if not isinstance(target, str | os.PathLike | dict):
        raise Invalid("Give an id, an address, a path or a record. Of a run's result, give its run_folder.")
    key_file = None if keys is None else Path(keys)
    # Path.is_dir raises for a name that is too long, and takes an empty one for the current folder.
    if isinstance(target, dict) or not os.path.isdir(target):  # noqa: PTH112
        verdict, source = _verdict(target if isinstance(target, dict) else os.fspath(target).strip(), server, key_file)
        return Verification({"": verdict}, source)
    with Registry(server) if server else nullcontext() as registry:
        verdicts = verify_run(Path(target), _pinned_keys(key_file), registry)
    return Verification(verdicts, str(key_file or (registry and registry.base_url)))


def _pinned_keys(key_file: Path | None) -> dict[str, PublicKey] | None:
    pinned = read_key_document(read_json(key_file, MAX_FILE_MIB)) if key_file else None
    if pinned == {}:
        raise Invalid(f"{key_file} holds no Ed25519 key.")
    return pinned


def _verdict(target: str | dict[str, Any], server: str | None, key_file: Path | None) -> tuple[Verdict, str]:
    """The verdict, and where its keys came from."""
    pinned = _pinned_keys(key_file)
    subject: Contents | str
    if isinstance(target, dict):
        subject = contents_of(target)
    elif target.lower().startswith(("http://", "https://")):
        if not (parts := _RECORD_URL.fullmatch(target)) or not CERT_ID.fullmatch(parts[2]):
            raise Invalid("That is not a record's address, such as https://registry.example.org/registry/AIO-S0-….")
        subject, server = parts[2], server or parts[1]
        if server.rstrip("/") != parts[1]:
            with Registry(parts[1]) as elsewhere:
                subject = contents_of(elsewhere.record(parts[2]))
            if subject.cert_id != parts[2].upper():
                raise Invalid("That address serves a record with another id.")
    elif CERT_ID.fullmatch(target) and (server or not Path(target).exists()):
        subject = target
    else:
        subject = contents_of(_read(Path(target)))

    with Registry(server) if server else nullcontext() as registry:
        return verify_record(subject, pinned, registry), str(key_file or (registry and registry.base_url))


def _read(file: Path) -> Any:
    try:
        return read_json(file, MAX_FILE_MIB)
    except Invalid as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            raise
        advice = (
            "Give a whole id (AIO-S0-… or STUDY-…), a record's address, a saved file or a run folder. "
            "For an id of a newer kind, upgrade aioq."
        )
        raise Invalid(f"{error.message} {advice}") from error
