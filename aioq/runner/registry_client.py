"""The runner's requests to the registry. Its two credentials are read here and go nowhere else."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import quote

from aioq.client import Registry
from aioq.errors import AttemptUsed, Invalid, NotFound, Unauthenticated, Unavailable
from aioq.formats.canonical import Document
from aioq.formats.jsonfile import parse_json
from aioq.retrying import TryAgain, with_retries
from aioq.runner.endpoint.address import credential
from aioq.scoring.reading.reasoning import without_reasoning

# The registry takes 4 MiB. The rest is room for ids and conditions.
MAX_ANSWERS = 3_900_000
_MOST_BYTES_A_CHARACTER = len(r"\u0000")
Key = TypeVar("Key")


class RegistryClient(Registry):
    def __init__(self, base_url: str, say: Callable[[str], None]) -> None:
        super().__init__(base_url, say=say)
        self._token, self.agent_key = credential("AIOQ_TOKEN"), credential("AIOQ_API_KEY")

    @property
    def has_token(self) -> bool:
        return bool(self._token)

    def gate_a(self, pack: str | None, option: str = "--server") -> Document:
        """As it is served, of this pack or else of the registry's default one."""
        try:
            served = self.get("/api/eval/items", **({"pack": pack} if pack else {}))
        except NotFound as error:
            packs = [each["id"] for each in self.get("/api/standards-packs")["packs"] if each["epoch"]]
            offer = f"Give --pack one of: {', '.join(packs)}." if packs else "It has published none yet."
            raise NotFound(f"The registry has no {'items for that' if pack else 'default'} pack. {offer}") from error
        if not (isinstance(served, dict) and served.keys() >= {"packId", "packVersion", "items"}):
            raise Invalid(f"{self.base_url} does not answer as a registry does. Check {option}.")
        return served

    def pack(self, pack: str) -> Document:
        return self.get(f"/api/standards-packs/{quote(pack, safe='')}")

    def guide(self, pack: str) -> str:
        return self.read(f"/api/standards-packs/{quote(pack, safe='')}/guide").decode()

    def now(self) -> datetime:
        """By the registry's clock, or by ours if its replies are not dated."""
        with closing(with_retries(self._open, self._on_wait)("GET", "/api/eval/submit")) as response:
            date = response.headers.get("Date", "")
        with suppress(ValueError):
            return parsedate_to_datetime(date).replace(tzinfo=UTC)
        return datetime.now(UTC)

    def start(self, path: str, body: Document, *, once: bool = False) -> dict[str, Any]:
        """Starts an attempt or a study. With `once`, a request that may have arrived is not sent again."""
        try:
            return self._post(path, body, {"Authorization": f"Bearer {self._token}"} if self._token else {}, once=once)
        except Unauthenticated as error:
            if not self._token:
                raise Unauthenticated(f"{error.message}\nPut the token in AIOQ_TOKEN.") from error
            raise Unauthenticated(f"The registry refused AIOQ_TOKEN: {error.message}") from error

    def submit(self, submission: dict[str, Any], path: str = "/api/eval/submit") -> Document:
        """Safe to repeat: an attempt takes one submission, and its 410 holds the reply that was lost."""
        try:
            return self._post(path, submission | ({"apiKey": self.agent_key} if self.agent_key else {}))
        except AttemptUsed as error:
            if not isinstance(result := error.extra.get("result"), dict):
                raise
            self.say("The registry had this submission already.")
            return result

    def check_identity(self, identity: dict[str, Any]) -> str:
        """Has the registry check the names and the agent key, by an empty practice. Returns the trust level."""
        return self.submit(identity | {"answers": [{"itemId": "none", "response": None}]})["trustLevel"]

    def _post(
        self, path: str, body: Document, headers: dict[str, str] | None = None, *, once: bool = False
    ) -> dict[str, Any]:
        def send() -> bytes:
            try:
                with closing(self._open("POST", path, json=body, headers=headers)) as response, self._reaching():
                    return response.read()
            except Unavailable as error:
                if once:
                    raise
                raise TryAgain(error) from error

        return parse_json(with_retries(send, self._on_wait)(), f"The answer from {path}")


def arms_within_limit(arms: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """The arms of a study are submitted at once, and so share the limit."""
    texts = within_limit({(at, item_id): text for at, arm in enumerate(arms) for item_id, text in arm.items()})
    return [{item_id: texts[at, item_id] for item_id in arm} for at, arm in enumerate(arms)]


def within_limit(texts: dict[Key, str]) -> dict[Key, str]:
    """The replies unchanged if one submission can carry them, and otherwise with the long ones shortened."""
    sizes = {item_id: len(json.dumps(text, ensure_ascii=False).encode()) for item_id, text in texts.items()}
    if sum(sizes.values()) <= MAX_ANSWERS:
        return texts
    share = MAX_ANSWERS // len(texts)
    return {item_id: text if sizes[item_id] <= share else _shortened(text, share) for item_id, text in texts.items()}


def _shortened(text: str, size: int) -> str:
    """Reasoning is never read, so it goes first. Of the rest, an answer stands at one end or the other."""
    text, half = without_reasoning(text), size // _MOST_BYTES_A_CHARACTER // 2 - 2
    return text if len(text) <= 2 * half else f"{text[:half]}\n\n{text[-half:]}"
