"""Ed25519 keys and signatures, as the key document and the records spell them."""

import base64
import hashlib
from dataclasses import dataclass
from typing import Final

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from aioq.errors import Invalid
from aioq.formats import schemas

ALGORITHM: Final = "Ed25519"
KEY_DOCUMENT_PATH = "/.well-known/aio-cert-key.json"


def b64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def from_b64url(text: str) -> bytes:
    """Strict, so that one signature has one spelling."""
    data = base64.urlsafe_b64decode(text + "==")
    if b64url(data) != text:
        raise ValueError("not unpadded base64url")
    return data


@dataclass(frozen=True)
class PublicKey:
    kid: str
    raw: bytes
    legacy_only: bool = False

    def accepts(self, signature: bytes, message: bytes) -> bool:
        try:
            # libsodium takes a third less time than OpenSSL, and this is the largest cost of an audit.
            VerifyKey(self.raw).verify(message, signature)
        except (BadSignatureError, ValueError):
            return False
        return True

    def verifies(self, signature: object, message: bytes) -> bool:
        """Whether a base64url signature, as found in a record, covers the message."""
        try:
            return isinstance(signature, str) and self.accepts(from_b64url(signature), message)
        except ValueError:
            return False

    def jwk(self) -> schemas.Key:
        jwk: schemas.Key = {"kty": "OKP", "crv": ALGORITHM, "x": b64url(self.raw), "kid": self.kid}
        return jwk | {"legacyOnly": True} if self.legacy_only else jwk


class Signer:
    def __init__(self, private_key: Ed25519PrivateKey) -> None:
        raw = private_key.public_key().public_bytes_raw()
        self.public = PublicKey(f"ed25519-{b64url(hashlib.sha256(raw).digest()[:12])}", raw)
        self.sign = private_key.sign

    def signature_fields(self, message: bytes) -> schemas.Signature:
        return signature_fields(b64url(self.sign(message)), self.public.kid)


def signature_fields(signature: str, kid: str) -> schemas.Signature:
    return {"signature": signature, "signatureAlg": ALGORITHM, "signatureKeyId": kid}


def read_key_document(document: object) -> dict[str, PublicKey]:
    """The Ed25519 keys of a key document, by id."""
    match document:
        case {"keys": list(entries)}:
            keys: dict[str, PublicKey] = {}
        case _:
            raise Invalid(f'Not a key document: expected {{"keys": […]}}, as at {KEY_DOCUMENT_PATH}.')
    for entry in entries:
        match entry:
            case {"kty": "OKP", "crv": "Ed25519", "x": str(x), "kid": str(kid)}:
                try:
                    raw = Ed25519PublicKey.from_public_bytes(from_b64url(x)).public_bytes_raw()
                except ValueError as error:
                    raise Invalid(f"Key {kid!r}: x is not an Ed25519 public key in base64url.") from error
                key = PublicKey(kid, raw, bool(entry.get("legacyOnly")))
                if keys.setdefault(kid, key) != key:
                    raise Invalid(f"Two different keys have the id {kid!r}.")
    return keys
