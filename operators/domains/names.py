"""Domain names: as people type them, and as records hold them."""

import re
from functools import cache

import idna
from publicsuffixlist import PublicSuffixList

from aioq.errors import Invalid

# DNS allows 253, and the record's name begins with "_aioq.".
MAX_LENGTH = 247
_ADDRESS = re.compile(r"(?i)(?:https?://)?(?:_aioq\.)?([^/?#]*)(?:[/?#].*)?")
_NOT_A_DOMAIN = "Give a domain name, such as example.org."


@cache
def _suffixes() -> PublicSuffixList:
    """The list that comes with the package. Nothing is fetched."""
    return PublicSuffixList()


def normal_domain(text: str) -> str:
    """Lower-case ASCII, from a name in any script and case, or from a web address."""
    typed = _ADDRESS.fullmatch(text.strip())
    if "@" in text:
        raise Invalid("Give only the domain, without a name and @ before it.")
    try:
        name = idna.encode(typed[1] if typed else "", uts46=True).decode().removesuffix(".")
    except UnicodeError:
        raise Invalid(_NOT_A_DOMAIN) from None
    if "." not in name or name.rpartition(".")[2].isdecimal():
        raise Invalid(_NOT_A_DOMAIN)
    if len(name) > MAX_LENGTH:
        raise Invalid(f"A domain may have at most {MAX_LENGTH} characters.")
    if _suffixes().is_public(name):
        raise Invalid(f"Anyone can register a name under {name}. Give your own, such as example.{name}.")
    return name


def registrable(domain: str) -> str:
    """What one registrant holds: x.org for a.x.org, and x.co.uk for a.x.co.uk."""
    return _suffixes().privatesuffix(domain) or domain
