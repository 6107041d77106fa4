"""Names in the form in which they are searched and told apart."""

import hashlib
import re
import unicodedata
from functools import lru_cache

# Only the accents of Latin, Greek and Cyrillic. In other scripts a mark can be a vowel.
_ACCENTS = "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f"
# Control characters, and those that Unicode calls default ignorable.
_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f\xad\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u2800\ufe00-\ufe0f\ufeff\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_IGNORED = re.compile(f"[{_ACCENTS}{_INVISIBLE}]")
# Unicode does not decompose these into what people type for them.
_LOOKALIKES = str.maketrans("øłđħı\u2010\u2012\u2013\u2014\u2212\u2018\u2019", "oldhi-----''")


@lru_cache(maxsize=1024)
def fold(text: str) -> str:
    """Without case, accents and invisible characters, and with single spaces."""
    if not (text.isascii() and text.isprintable()):
        bare = _IGNORED.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()))
        text = unicodedata.normalize("NFC", bare).translate(_LOOKALIKES)
    return " ".join(text.lower().split())


def key_of(*parts: object) -> int:
    """A positive 63-bit hash. The sign is kept to tell models from operators."""
    return int.from_bytes(hashlib.sha256("\n".join(map(str, parts)).encode()).digest()[:8]) >> 1 | 1
