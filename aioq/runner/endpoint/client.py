"""Asking an OpenAI-compatible chat endpoint."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import httpx

from aioq.errors import Unavailable
from aioq.network import CONNECTION_ERRORS, NETWORK_ERRORS, Route
from aioq.retrying import TryAgain, retry_after, with_retries
from aioq.runner.endpoint import truncation
from aioq.runner.endpoint.address import Address
from aioq.runner.endpoint.rate_limits import is_quota_spent, is_rate_limit, retry_delay
from aioq.runner.endpoint.replies import read_reply
from aioq.runner.prompts import probe_prompt
from aioq.runner.reply import Reply
from aioq.runner.settings import ModelSettings, option_name

MAX_REPLY = 16 << 20
LONGEST_RETRY_AFTER = 120
# The pauses between this many refusals add up to two minutes, by when a per-minute limit has lifted.
MAX_REFUSALS = 8
_PASSING = (None, 200, 408, 409, 429)
_UNREACHABLE = "cannot connect"
_ABOUT_THE_VALUE = re.compile(r"too (?:large|high|big|small|low)|exceed|at (?:most|least)|(?:less|greater) than|range")


class Endpoint:
    """A `Model`. `on_retry` is told the fault and the seconds of each pause."""

    def __init__(
        self,
        address: Address,
        settings: ModelSettings,
        on_retry: Callable[[str, float], None],
        *,
        against: bool = False,
    ) -> None:
        self.address, self.settings, self.on_retry = address, settings, on_retry
        self._model_option = "--against-model" if against else "--model"
        # Not max_completion_tokens at first, which Ollama ignores without a word.
        self._limit_name = "max_tokens"
        self._replies_received = 0
        self._route = Route(address.url)
        self._connection_error: Exception | None = None
        unlimited = httpx.Limits(max_connections=None, max_keepalive_connections=None)
        self._http = httpx.AsyncClient(
            headers=address.headers,
            timeout=httpx.Timeout(None, connect=10),
            transport=httpx.AsyncHTTPTransport(limits=unlimited, **self._route.transport_options()),
        )

    async def close(self) -> None:
        await self._http.aclose()

    @property
    def parameters(self) -> dict[str, Any]:
        """All that is sent beside the messages. Some servers stream unless they are told not to."""
        settings = self.settings
        given = {"model": settings.model, "temperature": settings.temperature, self._limit_name: settings.max_tokens}
        sent = {name: value for name, value in given.items() if value is not None}
        return sent | settings.extra_fields | {"stream": False}

    async def probe(self, context: str | None = None) -> None:
        """Finds which name the endpoint has for the token limit. Raises if it will not take such prompts whole."""
        may_overflow = bool(context or self.settings.system)
        prompt = probe_prompt(context, full_length=may_overflow)
        reply = await self.ask(prompt, probing=True)
        if self._refused(reply, "max_tokens") and not _ABOUT_THE_VALUE.search(reply.fault.lower()):
            self._limit_name = "max_completion_tokens"
            reply = await self.ask(prompt, probing=True)
        self._check_probe(reply)
        if may_overflow and (tokens := truncation.counted_tokens(reply)):
            # No tokenizer is at hand. But if a longer prompt does not count as longer, the window is full.
            longer = await self.ask(truncation.PADDING + prompt, probing=True)
            self._check_probe(longer)
            if (more := truncation.counted_tokens(longer)) and more <= tokens:
                self._check_probe(truncation.as_truncated(longer, more))

    def _check_probe(self, reply: Reply) -> None:
        if reply.outcome == "failed" or (reply.outcome == "filtered" and reply.status != 200):
            headline = f"The probe of {self.address.shown} failed: {reply.cause}"
            raise Unavailable(f"{headline}\n{self._advice(reply)}".strip())

    def _refused(self, reply: Reply, parameter: str) -> bool:
        # Not a 402 or 429, which may name the limit as a way to spend less.
        malformed = reply.outcome == "failed" and reply.status in (200, 400, 422) and not reply.usage
        return malformed and parameter in self.parameters and parameter in str(reply.raw)

    def _advice(self, reply: Reply) -> str:
        if reply.outcome == "filtered":
            return "It would block the items too. Check --context and --system."
        if truncation.is_truncated(reply):
            return truncation.ADVICE
        if self._may_be_the_route(reply) and (advice := self._route.advice(self._connection_error)):
            return advice
        url, key = self.address.option, self.address.key_name
        if reply.status is None:
            return f"Check {url}, and that the server is running."
        if reply.status in (401, 403):
            if self.address.header_names:
                return f"Check {key} and --header."
            return f"Check {key}." if self.address.key else f"Put the endpoint's key in {key}."
        if self._refused(reply, "temperature"):
            return "If this model takes no temperature, leave out --temperature."
        if self._refused(reply, self._limit_name):
            return "Change --max-tokens, or leave it out."
        for field in self.settings.extra_fields:
            if self._refused(reply, field):
                option = "extra_body" if field in (self.settings.extra_body or ()) else field
                return f"Change {option_name(option)}, or leave it out."
        if reply.status in (400, 402, 429):
            return ""
        return f"Check {self._model_option}, and {url}, which usually ends in /v1."

    async def ask(self, prompt: str, *, probing: bool = False) -> Reply:
        """Tries again after a passing fault, and never after an answer."""
        refusals, received = 0, self._replies_received

        async def send() -> Reply:
            nonlocal refusals, received
            began = time.monotonic()
            reply, wanted = await self._send(prompt)
            reply = replace(reply, seconds=round(time.monotonic() - began, 3))
            if reply.outcome != "failed":
                self._replies_received += 1
                return truncation.checked(reply, f"{self.settings.system or ''} {prompt}")
            if (wanted := wanted or retry_delay(reply)) > LONGEST_RETRY_AFTER:
                return reply
            if is_rate_limit(reply):
                # While other requests get through, this one is only waiting for its turn.
                refusals = refusals + 1 if received == self._replies_received else 1
                received = self._replies_received
                if is_quota_spent(reply) or refusals > MAX_REFUSALS:
                    return replace(reply, fatal=True)
                raise TryAgain(reply, wanted, rate_limited=True)
            passing = reply.status in _PASSING or (reply.status or 0) >= 500
            if not passing or (probing and self._misconfigured(reply)):
                return reply
            raise TryAgain(reply, wanted)

        return await with_retries(send, lambda failure, seconds: self.on_retry(failure.result.fault, seconds))()

    def _misconfigured(self, reply: Reply) -> bool:
        return reply.fault.startswith(_UNREACHABLE) or (reply.status == 200 and isinstance(reply.raw, str))

    def _may_be_the_route(self, reply: Reply) -> bool:
        """An endpoint refuses in JSON. A proxy sends a page, or nothing."""
        return reply.outcome == "failed" and (reply.status == 407 or not isinstance(reply.raw, dict | list))

    async def _send(self, prompt: str) -> tuple[Reply, float]:
        """The reply, and the seconds that its headers ask for before the next try."""
        system = [{"role": "system", "content": self.settings.system}] if self.settings.system else []
        request = self.parameters | {"messages": [*system, {"role": "user", "content": prompt}]}
        body, via = bytearray(), self._route.via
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
            return Reply("failed", fault=f"no reply{via} within {self.settings.timeout:g} s (--timeout)"), 0
        except NETWORK_ERRORS as error:
            self._connection_error = error
            what = _UNREACHABLE if isinstance(error, CONNECTION_ERRORS) else "connection lost"
            return Reply("failed", fault=self.address.hide(f"{what}{via} ({str(error) or type(error).__name__})")), 0
        reply = read_reply(response.status_code, self._decoded(body), self.settings.max_tokens)
        if via and self._may_be_the_route(reply):
            reply = replace(reply, fault=f"{reply.fault},{via}")
        return reply, retry_after(response.headers)

    def _decoded(self, body: bytearray) -> Any:
        """Without secrets, and without the halves of characters that no registry would accept."""
        text = body.decode("utf-8-sig", "replace")
        try:
            plain = json.dumps(json.loads(text, strict=False), ensure_ascii=False)
            return json.loads(self.address.hide(plain).encode(errors="replace"))
        except (ValueError, RecursionError):
            return self.address.hide(text[:10_000])
