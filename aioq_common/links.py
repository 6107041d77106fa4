"""Absolute addresses, which come from the settings and never from a request."""

from django.conf import settings


def public_url(path: str = "") -> str:
    return settings.AIOQ_PUBLIC_URL + path


def record_url(cert_id: str) -> str:
    return public_url(f"/registry/{cert_id}")
