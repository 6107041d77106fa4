"""Reads the settings that come from outside, and names the fix for a wrong one."""

import ipaddress
import re
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

# NAME_FILE names a mounted file that holds the value of NAME.
env = environ.FileAwareEnv()
SECRET_KEY_FILE = "secret-key"


def text(name: str, default: str = "") -> str:
    try:
        # Windows editors start a file with a byte-order mark.
        return env.ENVIRON.get(name, "").lstrip("\ufeff").strip() or default
    except (OSError, UnicodeError):
        raise ImproperlyConfigured(f"Set {name}_FILE to a UTF-8 text file that this user can read.") from None


def number(name: str, meaning: str, least: int) -> int | None:
    value = text(name)
    if value and not (value.isdecimal() and least <= int(value) <= 1_000_000):
        raise ImproperlyConfigured(f"Set {name} to {meaning}, as a whole number from {least}.")
    return int(value) if value else None


def choice(name: str, choices: tuple[str, ...]) -> str:
    """The first choice is the default."""
    if (value := text(name, choices[0]).lower()) not in choices:
        raise ImproperlyConfigured(f"Set {name} to one of: {', '.join(choices)}.")
    return value


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def folder(name: str, default: str | Path) -> Path:
    return Path(text(name) or default).expanduser().resolve()


def new_secret_key() -> str:
    return secrets.token_urlsafe(48)


def secret_key(file: Path) -> str:
    if given := text("AIOQ_SECRET_KEY"):
        if len(given) < 50 or len(set(given)) < 5:
            raise ImproperlyConfigured("Set AIOQ_SECRET_KEY to 50 or more random characters: see create_secrets.")
        return given
    try:
        return file.read_text().strip()
    except FileNotFoundError:
        # Only a command that may create a registry stores it, so that others leave nothing in a wrong folder.
        return new_secret_key()
    except OSError as error:
        raise ImproperlyConfigured(f"Set AIOQ_DATA_DIR to a folder of this user's: {error}.") from error


def public_url() -> str:
    url = text("AIOQ_PUBLIC_URL").rstrip("/").lower()
    match = re.fullmatch(r"https?://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?", url)
    if url and not (match and 0 < int(match[1] or 80) < 65536):
        raise ImproperlyConfigured("Set AIOQ_PUBLIC_URL to a scheme and host, such as https://registry.example.org.")
    # A browser leaves the usual port out of its Origin header, which is compared with this.
    return url.removesuffix(":443" if url.startswith("https:") else ":80")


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
    if not re.fullmatch(r"[1-9][0-9]*/([1-9][0-9]{0,5})?[smhd]", value):
        raise ImproperlyConfigured(f"Set {name} to a count and a period in s, m, h or d, such as {default}.")
    return value


def host_and_port(name: str, default_port: int) -> tuple[str, int] | None:
    if not (value := text(name)):
        return None
    match = re.fullmatch(
        r"(?:([A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63})*)|\[([0-9A-Fa-f:]+)\])(?::([0-9]{1,5}))?", value
    )
    if not match or not 0 < (port := int(match[3] or default_port)) < 65536:
        raise ImproperlyConfigured(f"Set {name} to a host and port, such as 127.0.0.1:53 or [::1]:53.")
    return match[1] or match[2], port
