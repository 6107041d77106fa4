"""Which address a request came from, behind any number of proxies."""

import ipaddress
import re
from collections.abc import Mapping
from functools import lru_cache

from django.conf import settings

_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


def client_address(meta: Mapping[str, str]) -> str:
    peer = meta.get("REMOTE_ADDR", "")
    if proxies := settings.AIOQ_TRUSTED_PROXIES:
        # Each proxy appends the address that it saw. What stands before those is the client's own claim.
        hops = meta.get("HTTP_X_FORWARDED_FOR", "").rsplit(",", proxies)
        if len(hops) >= proxies and (address := _address(hops[-proxies].strip()[:64])):
            return address
    return _address(peer) or "0.0.0.0"


def client_network(address: str) -> str:
    """What counts as one client: an IPv4 address, or the /64 that one IPv6 subscriber holds."""
    return str(ipaddress.ip_network(f"{address}/64", strict=False)) if ":" in address else address


@lru_cache(maxsize=1024)
def _address(text: str) -> str | None:
    if match := _WITH_PORT.fullmatch(text):
        text = match[1] or match[2]
    try:
        address = ipaddress.ip_address(text.partition("%")[0])
    except ValueError:
        return None
    # All IPv4-mapped addresses share one /64, and would otherwise share one allowance.
    return str(getattr(address, "ipv4_mapped", None) or address)
