"""The runner's requests to the registry. Its two credentials are read here and go nowhere else."""

import json
from collections.abc import Callable
from contextlib import closing
from typing import Any

from aioq.client import Registry
from aioq.errors import AttemptUsed, Unauthenticated, Unavailable
from aioq.formats.canonical import Document
from aioq.formats.jsonfile import parse_json
from aioq.retrying import TryAgain, with_retries
from aioq.runner.endpoint.address import credential
from aioq.scoring.reading.reasoning import without_reasoning

# The registry takes 4 MiB. The rest is room for ids and conditions.
MAX_ANSWERS = 3_900_000
_MOST_BYTES_A_CHARACTER = len(r"\u0000")


class RegistryClient(Registry):
    def __init__(self, base_url: str, say: Callable[[str], None]) -> None:
        super().__init__(base_url, say=say)
        self._token, self.agent_key = credential("AIOQ_TOKEN"), credential("AIOQ_API_KEY")

    def start_attempt(self, identity: Document) -> dict[str, Any]:
        try:
            headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
            return self._post("/api/eval/attempt", identity, headers)
        except Unauthenticated as error:
            raise Unauthenticated(f"The registry refused AIOQ_TOKEN: {error.message}") from error

    def submit(self, submission: dict[str, Any]) -> Document:
        """Safe to repeat: an attempt takes one submission, and its 410 holds the reply that was lost."""
        try:
            return self._post("/api/eval/submit", submission | ({"apiKey": self.agent_key} if self.agent_key else {}))
        except AttemptUsed as error:
            if not isinstance(result := error.extra.get("result"), dict):
                raise
            self.say("The registry had this submission already, and returned its report.")
            return result

    def check_identity(self, identity: dict[str, Any]) -> str:
        """Has the registry check the names and the agent key, by an empty practice. Returns the trust level."""
        return self.submit(identity | {"answers": [{"itemId": "none", "response": None}]})["trustLevel"]

    def _post(self, path: str, body: Document, headers: dict[str, str] | None = None) -> dict[str, Any]:
        def send() -> bytes:
            try:
                with closing(self._open("POST", path, json=body, headers=headers)) as response, self._reaching():
                    return response.read()
            except Unavailable as error:
                raise TryAgain(error) from error

        return parse_json(with_retries(send, self._on_wait)(), f"The answer from {path}")


def within_limit(texts: dict[str, str]) -> dict[str, str]:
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
