"""The keys that sign Firebase ID tokens, fetched so that a slow key server cannot hold the site's threads."""

import logging
import re
import threading
import time
from functools import cache

import httpx
import jwt

from aioq.errors import Unavailable

logger = logging.getLogger(__name__)

FETCH_SECONDS = 3
# Long enough for a healthy fetch, so that requests which arrive together all succeed.
SHARED_SECONDS = 0.5
# Between fetches, so that neither an outage nor made-up key ids cause one for each request.
PAUSE_SECONDS = 10
DEFAULT_MAX_AGE = 300


class KeyCache:
    def __init__(self, url: str) -> None:
        self.url = url
        self._lock = threading.Lock()
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._expires = self._started = float("-inf")
        self._finished = threading.Event()
        self._fetched = False

    def get(self, key_id: str | None) -> jwt.PyJWK | None:
        """None if the key server has no such key."""
        if time.monotonic() < self._expires and (key := self._keys.get(key_id)):
            return key
        with self._lock:
            now = time.monotonic()
            if starting := now >= self._started + PAUSE_SECONDS:
                self._started, self._finished, self._fetched = now, threading.Event(), False
                threading.Thread(target=self._fetch, args=(self._finished,), daemon=True).start()
        self._finished.wait(FETCH_SECONDS if starting else self._started + SHARED_SECONDS - now)
        if not self._fetched:
            raise Unavailable("Firebase's keys cannot be fetched. Try again shortly.")
        return self._keys.get(key_id)

    def _fetch(self, finished: threading.Event) -> None:
        try:
            response = httpx.get(self.url, timeout=FETCH_SECONDS).raise_for_status()
            self._keys = {key.key_id: key for key in jwt.PyJWKSet.from_dict(response.json()).keys}
            self._expires = time.monotonic() + _seconds_fresh(response.headers)
            self._fetched = True
        # PyJWT lets AttributeError and TypeError through for JSON of another shape.
        except (httpx.HTTPError, jwt.PyJWTError, ValueError, AttributeError, TypeError) as error:
            logger.error("Firebase's keys were not fetched: %s", type(error).__name__)
        finally:
            finished.set()


def _seconds_fresh(headers: httpx.Headers) -> int:
    max_age = re.search(r"\bmax-age=(\d+)", headers.get("Cache-Control", ""), re.IGNORECASE)
    age = headers.get("Age", "")
    return (int(max_age[1]) if max_age else DEFAULT_MAX_AGE) - (int(age) if age.isdecimal() else 0)


@cache
def key_cache(url: str) -> KeyCache:
    return KeyCache(url)
