"""C2SP checkpoints: the log's size and root, as a signed note."""

import base64
import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from aioq.errors import Invalid
from aioq.signatures import PublicKey, Signer


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes


def _key_id(name: str, key: PublicKey) -> bytes:
    return hashlib.sha256(name.encode() + b"\n\x01" + key.raw).digest()[:4]


def sign_checkpoint(checkpoint: Checkpoint, signer: Signer) -> str:
    body = f"{checkpoint.origin}\n{checkpoint.size}\n{base64.b64encode(checkpoint.root).decode()}\n"
    signature = _key_id(checkpoint.origin, signer.public) + signer.sign(body.encode())
    return f"{body}\n— {checkpoint.origin} {base64.b64encode(signature).decode()}\n"


def open_checkpoint(note: str, keys: Mapping[str, PublicKey]) -> Checkpoint:
    """The checkpoint in a note that one of the keys signed under the log's own name."""
    try:
        text, signature_lines = note.rsplit("\n\n", 1)
        origin, size, root = text.split("\n")[:3]
        checkpoint = Checkpoint(origin, int(size), base64.b64decode(root, validate=True))
        body, prefix = f"{text}\n".encode(), f"— {origin} "
        signatures = [
            base64.b64decode(line.removeprefix(prefix), validate=True)
            for line in signature_lines.split("\n")
            if line.startswith(prefix)
        ]
    except ValueError as error:
        raise Invalid("The checkpoint is not a signed note.") from error
    signers = {_key_id(origin, key): key for key in keys.values() if not key.legacy_only}
    if not any(s[:4] in signers and signers[s[:4]].accepts(s[4:], body) for s in signatures):
        raise Invalid("No trusted key signed the checkpoint.")
    return checkpoint
