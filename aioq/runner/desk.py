"""The runner's requests to the registry. Its two credentials are read here and go nowhere else."""

import json
import time
from collections.abc import Callable

from aioq.canonical import Document
from aioq.client import MAX_WAIT, Registry, refusal, retry_after
from aioq.errors import AttemptUsed, Unauthenticated, Unavailable
from aioq.jsonfile import parse_json
from aioq.reading.text import folded, without_reasoning
from aioq.runner.address import credential

# Seconds before each retry.
PAUSES = (0.5, 2.0, 5.0)
# The registry takes 4 MiB. The rest is room for ids and conditions.
MAX_ANSWERS = 3_900_000
_MOST_BYTES_A_CHARACTER = len(r"\u0000")


class Desk(Registry):
    def __init__(self, base_url: str, say: Callable[[str], None]) -> None:
        super().__init__(base_url)
        self.say = say
        self._token, self.agent_key = credential("AIOQ_TOKEN"), credential("AIOQ_API_KEY")

    def on_wait(self, seconds: int) -> None:
        self.say(f"The registry's rate limit is reached. Waiting {seconds} s.")
        super().on_wait(seconds)

    def start_attempt(self, identity: Document) -> Document:
        try:
            headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
            return self._post("/api/eval/attempt", identity, headers)
        except Unauthenticated as error:
            raise Unauthenticated(f"The registry refused AIOQ_TOKEN: {error.message}") from error

    def submit(self, submission: Document) -> Document:
        """Safe to repeat: an attempt takes one submission, and its 410 holds the reply that was lost."""
        try:
            return self._post("/api/eval/submit", submission | ({"apiKey": self.agent_key} if self.agent_key else {}))
        except AttemptUsed as error:
            if not isinstance(result := error.extra.get("result"), dict):
                raise
            self.say("The registry had this submission already, and returned its report.")
            return result

    def rehearse(self, identity: Document) -> str:
        """Has the registry check the names and the agent key, by an empty practice. Returns the trust level."""
        return self.submit(identity | {"answers": [{"itemId": "none", "response": None}]})["trustLevel"]

    def _post(self, path: str, body: Document, headers: dict[str, str] | None = None) -> Document:
        pauses, waited = list(PAUSES), 0
        while True:
            try:
                response = self.request("POST", path, json=body, headers=headers)
                if response.is_success:
                    return parse_json(response.content, f"The answer from {path}")
                if response.status_code != 429:
                    raise refusal(response)
            except Unavailable:
                if not pauses:
                    raise
                time.sleep(pauses.pop(0))
                continue
            waited += (seconds := retry_after(response))
            if waited > MAX_WAIT:
                raise refusal(response)
            self.on_wait(seconds)


def within_limit(texts: dict[str, str]) -> dict[str, str]:
    """The replies unchanged if one submission can carry them, and otherwise with the long ones shortened."""
    sizes = {item_id: len(json.dumps(text, ensure_ascii=False).encode()) for item_id, text in texts.items()}
    if sum(sizes.values()) <= MAX_ANSWERS:
        return texts
    share = MAX_ANSWERS // len(texts)
    return {item_id: text if sizes[item_id] <= share else _shortened(text, share) for item_id, text in texts.items()}


def _shortened(text: str, size: int) -> str:
    """Reasoning is never read, so it goes first. Of the rest, an answer stands at one end or the other."""
    text, half = without_reasoning(folded(text)), size // _MOST_BYTES_A_CHARACTER // 2 - 2
    return text if len(text) <= 2 * half else f"{text[:half]}\n\n{text[-half:]}"
