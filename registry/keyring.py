"""The private keys that this node holds: from a setting, or as files in a folder."""

import re
from functools import lru_cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings

from aioq.errors import Unavailable
from aioq.private_files import create_private_file
from aioq.signatures import Signer

_PEM = re.compile(rb"-----BEGIN .+?-----END [A-Z ]+-----", re.DOTALL)


def held_signers() -> dict[str, Signer]:
    """Read on every use, so that a key that is added or removed counts at once."""
    try:
        files = [path.read_bytes() for path in sorted(settings.AIOQ_SIGNING_KEYS_DIR.glob("*.pem"))]
        return _parse(b"\n".join([settings.AIOQ_SIGNING_KEYS.encode(), *files]))
    except (OSError, ValueError, TypeError) as error:
        raise Unavailable("A signing key of this node is not a readable, unencrypted Ed25519 PEM.") from error


@lru_cache(maxsize=4)
def _parse(text: bytes) -> dict[str, Signer]:
    signers = {}
    for block in _PEM.findall(text):
        key = serialization.load_pem_private_key(block, password=None)
        if not isinstance(key, Ed25519PrivateKey):
            raise TypeError("not an Ed25519 key")
        signer = Signer(key)
        signers[signer.public.kid] = signer
    return signers


def generate_signer() -> Signer:
    key = Ed25519PrivateKey.generate()
    signer = Signer(key)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    create_private_file(settings.AIOQ_SIGNING_KEYS_DIR / f"{signer.public.kid}.pem", pem)
    return signer
