"""C2SP checkpoints: the log's size and root, as a signed note."""

import base64
import hashlib
import re
from collections.abc import Mapping
from typing import NamedTuple

from aioq.errors import Invalid
from aioq.formats.signatures import PublicKey, Signer
from aioq.phrases import Phrase

# Origin, size, root, any extension lines, a blank line, and signatures.
_NOTE = re.compile(r"(([^\n]+)\n(0|[1-9][0-9]{0,18})\n([A-Za-z0-9+/]{43}=)\n(?:[^\n]+\n)*)\n((?:— [^\n]+\n){1,100})")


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
        if not (parts := _NOTE.fullmatch(note)):
            raise ValueError
        text, origin, size, root, signature_lines = parts.groups()
        body, prefix = text.encode(), f"— {origin} "
        signatures = [
            base64.b64decode(line.removeprefix(prefix), validate=True)
            for line in signature_lines.split("\n")
            if line.startswith(prefix)
        ]
    except ValueError as error:
        raise Invalid(Phrase("The checkpoint is not a signed note.")) from error
    signers = {_key_id(origin, key): key for key in keys.values() if not key.legacy_only}
    accepted = [signers[s[:4]].accepts(s[4:], body) for s in signatures if s[:4] in signers]
    if not any(accepted):
        raise Invalid(Phrase("No trusted key signed the checkpoint."))
    # c2sp.org/signed-note: a known key's failing signature rejects the note, whatever else signed it.
    if not all(accepted):
        raise Invalid(Phrase("The checkpoint carries a signature that names a trusted key and does not hold."))
    return Checkpoint(origin, int(size), base64.b64decode(root))
