"""Asking an OpenAI-compatible chat endpoint."""

import asyncio
import json
import re
import ssl
from collections.abc import Callable
from typing import Any

import httpx

from aioq.errors import Unavailable
from aioq.retrying import TryAgain, with_retries
from aioq.runner.endpoint.address import Address
from aioq.runner.endpoint.replies import Reply, read_reply
from aioq.runner.settings import Settings

MAX_REPLY = 16 << 20
LONGEST_RETRY_AFTER = 120
_PASSING = (None, 200, 408, 409, 429)
_UNREACHABLE = "cannot connect"
_ABOUT_THE_VALUE = re.compile(r"too (?:large|high|big|small|low)|exceed|at (?:most|least)|(?:less|greater) than|range")


class Endpoint:
    def __init__(self, address: Address, settings: Settings, on_retry: Callable[[str, float], None]) -> None:
        self.address, self.settings, self.on_retry = address, settings, on_retry
        # Not max_completion_tokens at first, which Ollama ignores without a word.
        self._limit_name = "max_tokens"
        self._http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {address.key}"} if address.key else {},
            timeout=httpx.Timeout(None, connect=10),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            # Loading the trusted certificates is slow, and plain http has no use for them.
            verify=address.url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    async def close(self) -> None:
        await self._http.aclose()

    @property
    def parameters(self) -> dict[str, Any]:
        """All that is sent beside the prompt."""
        settings = self.settings
        given = {"model": settings.model, "temperature": settings.temperature, self._limit_name: settings.max_tokens}
        return {name: value for name, value in given.items() if value is not None}

    async def probe(self, prompt: str) -> None:
        """Finds which name the endpoint has for the token limit, and raises if it will not answer."""
        reply = await self.ask(prompt, probing=True)
        if self._refused(reply, "max_tokens") and not _ABOUT_THE_VALUE.search(reply.fault.lower()):
            self._limit_name = "max_completion_tokens"
            reply = await self.ask(prompt, probing=True)
        if reply.outcome == "failed":
            raise Unavailable(f"The probe of {self.address.shown} failed: {reply.fault}\n{self._advice(reply)}".strip())

    def _refused(self, reply: Reply, parameter: str) -> bool:
        # Not a 402 or 429, which may name the limit as a way to spend less.
        malformed = reply.outcome == "failed" and reply.status in (200, 400, 422)
        return malformed and parameter in self.parameters and parameter in str(reply.raw)

    def _advice(self, reply: Reply) -> str:
        if reply.status in (401, 403):
            return "Check OPENAI_API_KEY." if self.address.key else "Put the endpoint's key in OPENAI_API_KEY."
        if self._refused(reply, "temperature"):
            return "If this model takes no temperature, leave out --temperature."
        if self._refused(reply, self._limit_name):
            return "Change --max-tokens, or leave it out."
        return "" if reply.status in (400, 402, 429) else "Check --model, and --base-url, which usually ends in /v1."

    async def ask(self, prompt: str, *, probing: bool = False) -> Reply:
        """Tries again after a passing fault, and never after an answer."""

        async def send() -> Reply:
            reply, wanted = await self._send(prompt)
            passing = reply.outcome == "failed" and (reply.status in _PASSING or (reply.status or 0) >= 500)
            if not passing or wanted > LONGEST_RETRY_AFTER or (probing and self._misconfigured(reply)):
                return reply
            raise TryAgain(reply, wanted)

        return await with_retries(send, lambda failure, seconds: self.on_retry(failure.result.fault, seconds))()

    def _misconfigured(self, reply: Reply) -> bool:
        return reply.fault.startswith(_UNREACHABLE) or (reply.status == 200 and isinstance(reply.raw, str))

    async def _send(self, prompt: str) -> tuple[Reply, float]:
        """The reply, and the seconds that the endpoint asks for before the next try."""
        request = self.parameters | {"messages": [{"role": "user", "content": prompt}]}
        body = bytearray()
        try:
            # One deadline for all of it: some gateways send blanks to keep a stalled request open.
            async with (
                asyncio.timeout(self.settings.timeout),
                self._http.stream("POST", self.address.url, json=request) as response,
            ):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY:
                        return Reply("failed", fault=f"a reply of over {MAX_REPLY >> 20} MiB", status=413), 0
        except TimeoutError:
            return Reply("failed", fault=f"no reply within {self.settings.timeout:g} s (--timeout)"), 0
        except (httpx.HTTPError, ssl.SSLError) as error:
            what = _UNREACHABLE if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else "connection lost"
            return Reply("failed", fault=self.address.hide(f"{what} ({str(error) or type(error).__name__})")), 0
        wanted = re.fullmatch(r"\d+(\.\d+)?", response.headers.get("Retry-After", ""), re.ASCII)
        reply = read_reply(response.status_code, self._decoded(body), self.settings.max_tokens)
        return reply, float(wanted[0]) if wanted else 0

    def _decoded(self, body: bytearray) -> Any:
        """Without secrets, and without the halves of characters that no registry would accept."""
        text = body.decode("utf-8-sig", "replace")
        try:
            plain = json.dumps(json.loads(text, strict=False), ensure_ascii=False)
            return json.loads(self.address.hide(plain).encode(errors="replace"))
        except (ValueError, RecursionError):
            return self.address.hide(text[:10_000])
