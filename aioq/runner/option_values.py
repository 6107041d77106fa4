"""From what the user typed, and the files that it names, to the values of settings."""

import io
import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from aioq.errors import Invalid
from aioq.formats.jsonfile import parse_json
from aioq.runner.settings import Settings, is_address

MAX_TEXT = 1 << 20
_LOWER_CASE = ("baseline", "language", "pack", "reasoning_effort")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+) *:[ \t]*([!-~][ -~]*)", re.ASCII)


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given and are settings."""
    given = {}
    for field in fields(Settings):
        value = options.get(field.name)
        if isinstance(value, str):
            value = value.strip().lower() if field.name in _LOWER_CASE else value.strip()
        if value is not None and value is not False and value not in ("", []):
            given[field.name] = value
    if "bank" in given:
        given["bank"] = list(dict.fromkeys(map(_bank_location, given["bank"])))
    if "system" in given:
        given["system"] = _text_or_file(given["system"], "--system")
    if isinstance(given.get("extra_body"), str):
        given["extra_body"] = parse_json(_text_or_file(given["extra_body"], "--extra-body"), "--extra-body")
    return given


def _bank_location(location: str) -> str:
    """A path is made absolute, so that a run can be resumed from any folder."""
    if not (location := location.strip()):
        raise Invalid("--bank is empty. Give a file, a folder, a registry's address or starter.")
    if is_address(location):
        return location
    return "starter" if location.lower() == "starter" else str(Path(os.path.expanduser(location)).absolute())  # noqa: PTH111


def _text_or_file(value: str, option: str) -> str:
    if value.startswith("@"):
        return read_text(Path(os.path.expanduser(value[1:]))).strip()  # noqa: PTH111 (it never raises)
    if os.path.isfile(value):  # noqa: PTH113 (Path raises on a long text)
        raise Invalid(f"{option} would send the name {value}, and not that file. Give {option} @{value}.")
    return value


def read_text(path: Path) -> str:
    """The text of a file, whichever line ends and Unicode encoding it was saved with."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT + 1)
        if len(data) > MAX_TEXT:
            raise Invalid(f"{path} is over {MAX_TEXT >> 20} MiB, the limit for a text to send.")
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise Invalid(f"{path} is not Unicode text. Save it as plain text in UTF-8.") from error
    if not text.strip():
        raise Invalid(f"{path} is empty, so it would change nothing.")
    return text


def read_headers(lines: Iterable[str]) -> dict[str, str]:
    """By name in lower case. No message quotes a line, since any part of a mistyped one may be the secret."""
    headers = {}
    for number, line in enumerate(lines, 1):
        if not (parts := _HEADER.fullmatch(line.strip())):
            raise Invalid(f"--header number {number} is not 'Name: value', with a value, on one line and in ASCII.")
        if (name := parts[1].lower()) in headers:
            raise Invalid(f"--header number {number} has the name of an earlier one.")
        if name in ("content-length", "transfer-encoding"):
            raise Invalid(f"--header cannot set {name}.")
        headers[name] = parts[2]
    return headers
