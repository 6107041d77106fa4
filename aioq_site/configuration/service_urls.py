"""DATABASE_URL, REDIS_URL and EMAIL_URL as settings. They hold passwords, so no refusal quotes them."""

from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

from aioq_site.configuration.environment import text

_EXAMPLES = {
    "DATABASE_URL": "postgres://user:password@host:5432/name",
    "REDIS_URL": "redis://:password@host:6379/0",
    "EMAIL_URL": "smtp+tls://user:password@host:587",
}
SQLITE_FILE = "aioq.sqlite3"
_SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465, "smtp+ssl": 465}


def _wrong(name: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"Set {name} to a URL such as {_EXAMPLES[name]}. In a password, percent-encode / ? # [ ] and %."
    )


def _split(name: str, schemes: Collection[str]) -> SplitResult:
    try:
        url = urlsplit(text(name))
        # PostgreSQL may be given several hosts. An @ after the host is what is left of a password.
        if url.scheme in schemes and "@" not in url.path + url.query + url.fragment:
            ports = [urlsplit(f"//{host}").port for host in url.netloc.rpartition("@")[2].split(",")]
            if 0 not in ports and (len(ports) == 1 or name == "DATABASE_URL"):
                return url
    except ValueError:
        pass
    raise _wrong(name)


def moved_marker(sqlite_file: Path) -> Path:
    return sqlite_file.with_name(f"{sqlite_file.name}.moved")


def database(folder: Path) -> dict[str, Any]:
    path = folder / SQLITE_FILE
    if text("DATABASE_URL"):
        url = _split("DATABASE_URL", ("postgres", "postgresql", "sqlite"))
        if not url.path.strip("/"):
            raise _wrong("DATABASE_URL")
        config = Env.db_url_config(url.geturl())
        if url.scheme != "sqlite":
            # The keepalives find a server that vanished without closing its connections.
            options = {"connect_timeout": 3, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
            return config | {
                "ENGINE": "aioq_site.backends.postgresql",
                "CONN_MAX_AGE": None,
                "CONN_HEALTH_CHECKS": True,
                "OPTIONS": options | config.get("OPTIONS", {}),
            }
        path = Path(config["NAME"])
    if moved_marker(path).exists():
        raise ImproperlyConfigured(
            f"This registry has moved to another database, and {path} is an old copy. Set DATABASE_URL to the new one. "
            f"Only if that one was never served, delete {moved_marker(path)} to go back."
        )
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction fails at once when it meets a writer; an immediate one waits.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # Without secure_delete, erased text would stay in the file's free space.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
    }


def redis() -> str:
    if not text("REDIS_URL"):
        return ""
    url = _split("REDIS_URL", ("redis", "rediss"))
    if not url.hostname or not (url.path.strip("/") or "0").isdecimal():
        raise _wrong("REDIS_URL")
    if url.scheme == "rediss" and "ssl_cert_reqs" not in parse_qs(url.query):
        # Unless it is told to, Celery does not check the server's certificate.
        url = url._replace(query=f"{url.query}&ssl_cert_reqs=required".lstrip("&"))
    return url.geturl()


def mail(folder: Path, *, public: bool) -> dict[str, Any]:
    if not text("EMAIL_URL"):
        # Mail holds addresses and links that reset passwords, and a public site's console is somebody's log.
        backend = "aioq_site.backends.mail_folder" if public else "django.core.mail.backends.console"
        return {"EMAIL_BACKEND": f"{backend}.EmailBackend", "EMAIL_FILE_PATH": folder / "mail"}
    url = _split("EMAIL_URL", (*_SMTP_PORTS, "consolemail", "filemail"))
    if url.scheme not in _SMTP_PORTS:
        if url.scheme == "filemail" and not url.path.strip("/"):
            raise _wrong("EMAIL_URL")
        return Env.email_url_config(url.geturl())
    if not url.hostname:
        raise _wrong("EMAIL_URL")
    port = url.port or _SMTP_PORTS[url.scheme]
    # smtps:// is written for both kinds of encryption, and the port tells which.
    from_the_start = url.scheme == "smtp+ssl" or port == 465
    return {
        "EMAIL_BACKEND": "django.core.mail.backends.smtp.EmailBackend",
        "EMAIL_HOST": url.hostname,
        "EMAIL_PORT": port,
        "EMAIL_HOST_USER": unquote(url.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(url.password or ""),
        "EMAIL_USE_SSL": from_the_start,
        "EMAIL_USE_TLS": not from_the_start and (url.scheme != "smtp" or port == 587),
    }
