"""Files for their owner's eyes only, which appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def _staged(path: Path, data: bytes) -> Iterator[Path]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        staged = Path(folder) / path.name
        staged.touch(mode=0o600)
        staged.write_bytes(data)
        _sync(staged)
        yield staged
    _sync(path.parent)


def _sync(path: Path) -> None:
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
    with _staged(path, data) as staged:
        staged.replace(path)


def create_private_file(path: Path, data: bytes) -> None:
    """Leaves an existing file alone, so that processes which start together agree on one secret."""
    with _staged(path, data) as staged, suppress(FileExistsError):
        path.hardlink_to(staged)
