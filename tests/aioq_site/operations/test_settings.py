"""A wrong setting stops the start, and the message names the fix."""

import socket
import subprocess
import sys
import traceback

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import send_mail
from django.core.management import CommandError

from aioq_site.configuration import environment, service_urls
from tests.support.clients import ROOT, clean_environment, command

READERS = {
    "DATABASE_URL": service_urls.database,
    "REDIS_URL": lambda folder: service_urls.redis(),
    "EMAIL_URL": lambda folder: service_urls.mail(folder, public=True),
    "AIOQ_PUBLIC_URL": lambda folder: environment.public_url(),
    "AIOQ_SECRET_KEY": environment.secret_key,
    "AIOQ_RATE_LIMIT": lambda folder: environment.rate("AIOQ_RATE_LIMIT", "10/10m"),
    "AIOQ_TRUSTED_PROXIES": lambda folder: environment.number("AIOQ_TRUSTED_PROXIES", "proxies", 0),
}


@pytest.fixture
def read(monkeypatch, tmp_path):
    def read(name, value):
        monkeypatch.setenv(name, value)
        return READERS[name](tmp_path)

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://aioq:hunter2@db/aioq"),
        ("DATABASE_URL", "host=db password=hunter2"),
        ("DATABASE_URL", "postgres://aioq:hunter2@db"),
        ("DATABASE_URL", "postgres://aioq:hunter2/x@db/aioq"),
        ("DATABASE_URL", "postgres://aioq:12/hunter2@db/aioq"),
        ("DATABASE_URL", "postgres://aioq:hunter2#x@db/aioq"),
        ("DATABASE_URL", "postgres://aioq:[hunter2]@db/aioq"),
        ("DATABASE_URL", "postgres://aioq:hunter2@db:port/aioq"),
        ("REDIS_URL", ":hunter2@cache:6379"),
        ("REDIS_URL", "redis://:hunter2?x@cache/0"),
        ("REDIS_URL", "redis://:hunter2@cache/first"),
        ("REDIS_URL", "redis://"),
        ("EMAIL_URL", "imap://me:hunter2@mail"),
        ("EMAIL_URL", "smtp://me:hunter2@mail:99999"),
        ("EMAIL_URL", "smtp://me:hunter2@"),
        ("AIOQ_PUBLIC_URL", "registry.example.org"),
        ("AIOQ_PUBLIC_URL", "https://example.org/registry"),
        ("AIOQ_PUBLIC_URL", "https://me:hunter2@example.org"),
        ("AIOQ_PUBLIC_URL", "https://example.org:99999"),
        ("AIOQ_SECRET_KEY", "hunter2"),
        ("AIOQ_RATE_LIMIT", "10"),
        ("AIOQ_RATE_LIMIT", "0/m"),
        ("AIOQ_TRUSTED_PROXIES", "10.0.0.1"),
        ("AIOQ_TRUSTED_PROXIES", "-1"),
    ],
)
def test_a_wrong_value_is_named_and_never_quoted(read, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"^Set {name} to") as refusal:
        read(name, value)
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize(
    ("name", "value", "meaning"),
    [
        ("AIOQ_PUBLIC_URL", " HTTPS://Registry.Example.org:443/ ", "https://registry.example.org"),
        ("AIOQ_PUBLIC_URL", "http://[::1]:8080", "http://[::1]:8080"),
        ("AIOQ_RATE_LIMIT", "60 / H", "60/h"),
        ("AIOQ_RATE_LIMIT", "", "10/10m"),
        ("REDIS_URL", "rediss://cache/1", "rediss://cache/1?ssl_cert_reqs=required"),
    ],
)
def test_a_value_is_read_as_people_write_it(read, name, value, meaning):
    assert read(name, value) == meaning


def test_a_database_url_keeps_its_password_and_options(read):
    config = read("DATABASE_URL", "postgresql://aioq:p%2Fa+s%23s@db:6432/aioq?sslmode=require")
    assert (config["PASSWORD"], config["PORT"], config["OPTIONS"]["sslmode"]) == ("p/a+s#s", 6432, "require")


@pytest.mark.parametrize(
    ("url", "port", "starttls", "tls"),
    [
        ("smtp://mail", 25, False, False),
        ("smtp://me:pw@mail:587", 587, True, False),
        ("smtp+tls://me@example.org:pw@mail", 587, True, False),
        ("smtps://mail:587", 587, True, False),
        ("smtps://mail", 465, False, True),
        ("smtp+ssl://mail:2465", 2465, False, True),
    ],
)
def test_mail_is_encrypted_as_its_url_means(read, url, port, starttls, tls):
    config = read("EMAIL_URL", url)
    assert [config[f"EMAIL_{key}"] for key in ("HOST", "PORT", "USE_TLS", "USE_SSL")] == ["mail", port, starttls, tls]


def test_only_a_loopback_site_prints_its_mail(read, tmp_path, settings):
    for name, value in read("EMAIL_URL", "").items():
        setattr(settings, name, value)
    send_mail("Subject", "A link", None, ["owner@example.org"])
    assert (tmp_path / "mail").stat().st_mode & 0o777 == 0o700
    assert "A link" in next((tmp_path / "mail").iterdir()).read_text()
    assert "console" in service_urls.mail(tmp_path, public=False)["EMAIL_BACKEND"]


def test_any_setting_can_be_a_mounted_file(monkeypatch, tmp_path):
    monkeypatch.setenv("AIOQ_ISSUER_NAME_FILE", str(mounted := tmp_path / "name"))
    with pytest.raises(ImproperlyConfigured, match="AIOQ_ISSUER_NAME_FILE"):
        environment.text("AIOQ_ISSUER_NAME")
    mounted.write_bytes("\ufeff$Example Lab\r\n".encode())
    assert environment.text("AIOQ_ISSUER_NAME") == "$Example Lab"


@pytest.mark.parametrize(
    ("arguments", "changes", "fix"),
    [
        (["--workers", 2], {}, "set REDIS_URL"),
        (["--workers", 0], {}, "from 1"),
        (["--host", "0.0.0.0"], {}, "Set AIOQ_PUBLIC_URL"),
        ([], {"AIOQ_EMBEDDED": False}, "Set AIOQ_PUBLIC_URL"),
        ([], {"AIOQ_PUBLIC_URL": "https://example.org", "AIOQ_PUBLIC_URL_IS_SET": True}, "Set AIOQ_TRUSTED_PROXIES"),
    ],
)
def test_serve_refuses_before_it_touches_the_database(settings, arguments, changes, fix):
    plain = {"REDIS_URL": "", "AIOQ_EMBEDDED": True, "AIOQ_PUBLIC_URL_IS_SET": False, "AIOQ_TRUSTED_PROXIES": None}
    for name, value in (plain | changes).items():
        setattr(settings, name, value)
    with pytest.raises(CommandError, match=fix):
        command("serve", *arguments)


def test_serve_refuses_a_port_that_is_in_use(settings):
    settings.AIOQ_PUBLIC_URL_IS_SET = True
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CommandError, match="another --port"):
        command("serve", "--port", taken.getsockname()[1])


def manage(folder, *arguments, **settings):
    line, variables = [sys.executable, ROOT / "manage.py", *arguments], clean_environment(**settings)
    return subprocess.run(line, env=variables, cwd=folder, capture_output=True, text=True)


def test_an_https_site_passes_the_deployment_checks(tmp_path):
    result = manage(tmp_path, "check", "--deploy", "--fail-level", "WARNING", AIOQ_PUBLIC_URL="https://example.org")
    assert result.returncode == 0, result.stderr


def test_a_wrong_setting_gives_one_line(tmp_path):
    result = manage(tmp_path, "serve", REDIS_URL="hunter2")
    assert result.returncode == 1
    assert result.stderr.startswith("Cannot start: Set REDIS_URL")
    assert result.stderr.count("\n") == 1
