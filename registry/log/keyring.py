"""The private keys that this node holds: from a setting, or as files in a folder."""

import logging
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from django.conf import settings

from aioq.errors import Unavailable
from aioq.formats.signatures import Signer
from aioq.private_files import create_private_file

logger = logging.getLogger(__name__)

_PEM = re.compile(rb"-----BEGIN .+?-----END [A-Z ]+-----", re.DOTALL)
_LARGEST_FILE = 65536


class HeldKey(Signer):
    def __init__(self, key: Ed25519PrivateKey | None = None) -> None:
        """With no key, makes a new one."""
        super().__init__(key := key or Ed25519PrivateKey.generate())
        self.pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())

    def save(self, folder: Path) -> Path:
        create_private_file(path := folder / f"{self.public.kid}.pem", self.pem)
        return path


def held_signers() -> dict[str, HeldKey]:
    """Read on every use, so that a key that is added or removed counts at once."""
    # Where a setting must fit on one line, its line breaks are written as \n.
    signers = dict(parse_keys(settings.AIOQ_SIGNING_KEYS.replace("\\n", "\n").encode(), "AIOQ_SIGNING_KEYS"))
    try:
        names = os.listdir(settings.AIOQ_SIGNING_KEYS_DIR)  # noqa: PTH208 (a glob costs ten times as much)
    except OSError:
        return signers
    for name in sorted(names):
        if name.endswith(".pem"):
            # A key that is half copied, or not ours to read, must not stop the others from signing.
            with suppress(OSError), (settings.AIOQ_SIGNING_KEYS_DIR / name).open("rb", buffering=0) as file:
                signers |= parse_keys(file.read(_LARGEST_FILE), name)
    return signers


@lru_cache(maxsize=64)
def parse_keys(text: bytes, source: str) -> dict[str, HeldKey]:
    try:
        keys = [load_pem_private_key(block, password=None) for block in _PEM.findall(text) or [text] if text]
        signers = [HeldKey(key) for key in keys if isinstance(key, Ed25519PrivateKey)]
    except (ValueError, TypeError, UnsupportedAlgorithm):
        signers = []
    if text and not signers:
        logger.error("%s is not an unencrypted Ed25519 private key in PEM, and is ignored.", source)
    return {signer.public.kid: signer for signer in signers}


def generate_signer() -> Signer:
    if settings.AIOQ_SIGNING_KEYS_ARE_GIVEN:
        # A key made here would be on this node alone, and perhaps on a disk that does not last.
        raise Unavailable(
            "No unused signing key is in AIOQ_SIGNING_KEYS or AIOQ_SIGNING_KEYS_DIR. "
            "Make one with `create_secrets FOLDER --next-key`, and add it to every node first."
        )
    signer = HeldKey()
    signer.save(settings.AIOQ_SIGNING_KEYS_DIR)
    return signer


def require_node_folder() -> None:
    """PostgreSQL answers from any folder, but a node's keys are in one."""
    traces = (settings.AIOQ_SIGNING_KEYS_DIR, settings.AIOQ_SECRET_KEY_PATH)
    if not (settings.AIOQ_EMBEDDED or settings.AIOQ_SIGNING_KEYS_ARE_GIVEN or any(map(Path.exists, traces))):
        raise Unavailable(
            f"No node keeps its keys in {settings.AIOQ_DATA_DIR}, so nothing was done. Run this from the folder where "
            "`serve` runs, or set AIOQ_DATA_DIR or AIOQ_SIGNING_KEYS_DIR as they are there."
        )
