"""Asking DNS for a domain's proof. It is the only request that a user's domain leads to."""

import socket
from enum import Enum, auto

import dns.exception
import dns.resolver
from django.conf import settings

TIMEOUT_SECONDS = 4.0


class Outcome(Enum):
    FOUND = auto()
    MISSING = auto()
    # There are TXT records of that name, such as another account's, and none with this value.
    DIFFERENT = auto()
    NO_ANSWER = auto()


def _resolver() -> dns.resolver.Resolver:
    resolver = dns.resolver.Resolver(configure=not settings.AIOQ_DNS_RESOLVER)
    if settings.AIOQ_DNS_RESOLVER:
        host, resolver.port = settings.AIOQ_DNS_RESOLVER
        resolver.nameservers = [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_DGRAM)]
    return resolver


def look_up(name: str, value: str) -> Outcome:
    try:
        answer = _resolver().resolve(f"{name}.", "TXT", lifetime=TIMEOUT_SECONDS)
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
        return Outcome.MISSING
    except (dns.exception.DNSException, OSError):
        return Outcome.NO_ANSWER
    # DNS hosts split long values, and some keep the quotes or spaces that were pasted with one.
    values = {b"".join(record.strings).strip(b' \t"').lower() for record in answer}
    return Outcome.FOUND if value.encode() in values else Outcome.DIFFERENT
