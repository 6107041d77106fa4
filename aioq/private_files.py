"""Files for their owner's eyes only, which appear whole or not at all."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".aioq-partial-"


@contextmanager
def staged_file(path: Path, *, replace: bool = False) -> Iterator[BinaryIO]:
    """What is written gets its name once it is whole. Without `replace`, a name in use raises FileExistsError."""
    _clear_abandoned(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=PARTIAL)
    staged = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            # Where nothing can be locked, nothing is cleared either.
            with suppress(OSError):
                _lock(file)
            yield file
            file.flush()
            os.fsync(file)
            if replace:
                staged.replace(path)
            else:
                path.hardlink_to(staged)
    finally:
        staged.unlink(missing_ok=True)
    _sync_folder(path.parent)


def _lock(file: BinaryIO) -> None:
    # Not at the top: Windows lacks it, and can still run an audit that saves nothing.
    import fcntl

    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _clear_abandoned(folder: Path) -> None:
    """Deletes what killed processes were writing. Their locks went with them."""
    for path in folder.glob(f"{PARTIAL}*"):
        with suppress(OSError):
            # An empty one holds no secret, and its writer may be just about to lock it.
            if stat.S_ISREG((found := path.lstat()).st_mode) and found.st_size:
                with path.open("r+b") as file:
                    _lock(file)
                    path.unlink()


def _sync_folder(path: Path) -> None:
    # A folder for backups may take files and not be readable.
    with suppress(PermissionError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_private_folder(path: Path) -> None:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.stat().st_mode & 0o077 and path.stat().st_uid == os.getuid():
        path.chmod(0o700)


def write_private_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with staged_file(path, replace=True) as file:
        file.write(data)


def create_private_file(path: Path, data: bytes) -> None:
    """Leaves an existing file alone, so that processes which start together agree on one secret."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError), staged_file(path) as file:
        file.write(data)


def write_keeping_earlier(path: Path, data: bytes) -> Path | None:
    """If the file held something else, returns the copy of that, which is named as `cp --backup=numbered` would."""
    kept = None
    if path.is_file() and (earlier := path.read_bytes()) != data:
        kept = next(name for number in count(1) if not (name := path.with_name(f"{path.name}.~{number}~")).exists())
        with staged_file(kept) as file:
            file.write(earlier)
    write_private_file(path, data)
    return kept
