"""An endpoint's address, key and headers, and the parts of them that must not be shown or saved."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from urllib.parse import unquote, unquote_plus

import httpx

from aioq.errors import Invalid
from aioq.network import http_url

HIDDEN = "***"
# Shorter keys are placeholders ("ollama", "EMPTY"), and hiding those would change the words of a reply.
_SHORTEST_SECRET = 8
# Some gateways take the key as a part of the path.
_TOKEN_LIKE = re.compile(r"sk[-_].{5}|(?=.*\d).{16}|[A-Za-z]{20}")


def credential(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise Invalid(f"{name} holds a line break or a character that no key has.")
    return value


def _as_in_json(text: str) -> str:
    return json.dumps(text)[1:-1]


class Address:
    def __init__(
        self, base_url: str, key: str = "", headers: Mapping[str, str] | None = None, *, against: bool = False
    ) -> None:
        # How the user gave them, for advice.
        self.option = "--against-url" if against else "--base-url"
        self.key_name = "AIOQ_AGAINST_API_KEY" if against else "OPENAI_API_KEY"
        if not (url := http_url(base_url)) or "@" in url.path:
            raise Invalid(f"{self.option} is not an http or https address, such as http://localhost:11434/v1.")
        headers = headers or {}
        self.key, self.header_names = key, sorted(headers)
        path, _, query = url.raw_path.decode().partition("?")
        path = path.rstrip("/").removesuffix("/chat/completions")
        self.url = url.copy_with(path=f"{path}/chat/completions", fragment=None)
        self.headers = httpx.Headers({"Authorization": f"Bearer {key}"} if key else {})
        # Azure's deployment URLs take a key as api-key, and only an Entra token, which is a JWT, as a bearer.
        if key and "/openai/deployments/" in path and not key.startswith("eyJ"):
            self.headers["api-key"] = key
        self.headers.update(headers)

        segments, fields = path.split("/"), list(filter(None, query.split("&")))
        in_path = {s for s in segments if _TOKEN_LIKE.match(s) or (len(s) >= _SHORTEST_SECRET and s == self.key)}
        public_fields = [field if field.startswith("api-version=") else HIDDEN for field in fields]
        self.shown = (
            f"{url.scheme}://{HIDDEN + '@' if url.userinfo else ''}{url.netloc.decode()}"
            + "/".join(HIDDEN if segment in in_path else segment for segment in segments)
            + ("?" + "&".join(public_fields) if fields else "")
        )
        in_query = {field.split("=", 1)[-1] for field in fields if field not in public_fields}
        # An error may quote "Bearer abc" without its first word.
        in_headers = {part for value in headers.values() for part in (value, value.split(" ")[-1])}
        # A URL's user and password are sent in base64, which hides nothing.
        basic = b64encode(f"{url.username}:{url.password}".encode()).decode()
        written = {self.key, *url.userinfo.decode().split(":", 1), basic, *in_path, *in_query, *in_headers}
        spellings = {spell(secret) for secret in written for spell in (str, unquote, unquote_plus, _as_in_json)}
        self._secrets = sorted((s for s in spellings if len(s) >= _SHORTEST_SECRET), key=len, reverse=True)

    def hide(self, text: str) -> str:
        """Endpoints quote the key or the address in their errors."""
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return text
