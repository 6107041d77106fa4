"""Domain names: as people type them, and as records hold them."""

import re
from functools import cache

import idna
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from publicsuffixlist import PublicSuffixList

from aioq.errors import Invalid

# DNS allows 253, and the record's name begins with "_aioq.".
MAX_LENGTH = 247
_ADDRESS = re.compile(r"(?i)(?:https?://)?(?:_aioq\.)?([^/?#]*)(?:[/?#].*)?")
_NOT_A_DOMAIN = gettext_noop("Give a domain name, such as example.org.")


@cache
def _suffixes() -> PublicSuffixList:
    """The list that comes with the package. Nothing is fetched."""
    return PublicSuffixList()


def normal_domain(text: str) -> str:
    """Lower-case ASCII, from a name in any script and case, or from a web address."""
    typed = _ADDRESS.fullmatch(text.strip())
    if "@" in text:
        raise Invalid(_("Give only the domain, without a name and @ before it."))
    try:
        name = idna.encode(typed[1] if typed else "", uts46=True).decode().removesuffix(".")
    except UnicodeError:
        raise Invalid(_(_NOT_A_DOMAIN)) from None
    if "." not in name or name.rpartition(".")[2].isdecimal():
        raise Invalid(_(_NOT_A_DOMAIN))
    if len(name) > MAX_LENGTH:
        raise Invalid(_("A domain may have at most %(count)s characters.") % {"count": MAX_LENGTH})
    if _suffixes().is_public(name):
        raise Invalid(
            _("Anyone can register a name under %(name)s. Give your own, such as example.%(name)s.") % {"name": name}
        )
    return name


def registrable(domain: str) -> str:
    """What one registrant holds: x.org for a.x.org, and x.co.uk for a.x.co.uk."""
    return _suffixes().privatesuffix(domain) or domain
