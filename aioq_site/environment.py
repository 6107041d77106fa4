"""Reads the settings that come from outside, and names the fix for a wrong one."""

import ipaddress
import os
import re
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from aioq.private_files import create_private_file

# NAME_FILE names a mounted file that holds the value of NAME.
env = environ.FileAwareEnv()


def text(name: str, default: str = "") -> str:
    return env.str(name, "").strip() or default


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def data_dir() -> Path:
    path = Path(text("AIOQ_DATA_DIR", "aioq-data")).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.stat().st_mode & 0o077 and path.stat().st_uid == os.getuid():
            path.chmod(0o700)
    except OSError as error:
        raise ImproperlyConfigured(f"Set AIOQ_DATA_DIR to a writable folder: {error}.") from error
    return path


def secret_key(folder: Path) -> str:
    if given := text("AIOQ_SECRET_KEY"):
        return given
    path = folder / "secret-key"
    if not path.exists():
        create_private_file(path, secrets.token_urlsafe(48).encode())
    return path.read_text().strip()


def public_url() -> str:
    url = text("AIOQ_PUBLIC_URL").rstrip("/").lower()
    if url and not re.fullmatch(r"https?://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d{1,5})?", url):
        raise ImproperlyConfigured("Set AIOQ_PUBLIC_URL to a scheme and host, such as https://registry.example.org.")
    return url


def allowed_hosts(url: str) -> list[str]:
    # Links never come from the Host header. It is checked only so that a web page cannot reach
    # a loopback registry by pointing its own name at 127.0.0.1.
    host = urlsplit(url).hostname or ""
    return ["localhost", "127.0.0.1", "[::1]", host] if is_loopback(host) else ["*"]


def trusted_origins(url: str) -> list[str]:
    parts = urlsplit(url)
    port = f":{parts.port}" if parts.port else ""
    return [f"{parts.scheme}://{host}{port}" for host in allowed_hosts(url) if host != "*"]


def rate(name: str, default: str) -> str:
    value = text(name, default).lower().replace(" ", "")
    if not re.fullmatch(r"[1-9]\d*/([1-9]\d*)?[smhd]", value):
        raise ImproperlyConfigured(f"Set {name} to a count and a period in s, m, h or d, such as {default}.")
    return value


def trusted_proxies() -> int | None:
    value = text("AIOQ_TRUSTED_PROXIES")
    if value and not value.isdecimal():
        raise ImproperlyConfigured("Set AIOQ_TRUSTED_PROXIES to the number of proxies in front, such as 1.")
    return int(value) if value else None
