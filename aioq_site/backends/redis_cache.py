"""Django's Redis cache, with one client for the process and not for a call, and failures that become a 503."""

import logging
from functools import cache
from typing import Any

import redis
from django.core.cache.backends import redis as django_redis
from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.exceptions import ImproperlyConfigured
from redis.backoff import NoBackoff
from redis.retry import Retry

from aioq.errors import Unavailable
from aioq.phrases import Phrase

logger = logging.getLogger(__name__)

# What django-ratelimit's keys start with.
_COUNTER = "rl:"
_COUNT = "local n = redis.call('INCR', KEYS[1]) if n == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end return n"


class _Redis(redis.Redis):
    def execute_command(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute_command(*args, **options)
        except redis.RedisError as error:
            logger.error("Redis failed: %s", type(error).__name__)
            raise Unavailable(Phrase("The registry cannot count requests just now. Try again shortly.")) from error


class _Client(django_redis.RedisCacheClient):
    def __init__(self, url: str) -> None:
        super().__init__([url])
        # The one retry replaces a connection that a restart closed. A timeout is not worth a second wait.
        retry = Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,))
        self.redis = _Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2, retry=retry)

    def get_client(self, key: Any = None, *, write: bool = False) -> redis.Redis:
        return self.redis


_shared_client = cache(_Client)


class RedisCache(django_redis.RedisCache):
    def __init__(self, url: str, params: dict[str, Any]) -> None:
        super().__init__(url, params)
        self.url = url

    @property
    def _cache(self) -> _Client:
        return _shared_client(self.url)

    def answers(self) -> bool:
        """False for an outage, which passes. A URL that can never work is an error."""
        try:
            return self._cache.redis.ping()
        except Unavailable as error:
            if not isinstance(error.__cause__, redis.AuthenticationError | redis.ResponseError):
                return False
            fix = "Redis refused the password or the database number in REDIS_URL. Correct it."
        except (TypeError, ValueError):
            fix = "REDIS_URL has an option after its ? that Redis does not take. Remove it."
        raise ImproperlyConfigured(fix)

    def add(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        if not key.startswith(_COUNTER):
            return super().add(key, value, timeout, version)
        # Told that its counter exists, django-ratelimit calls `incr` next, which can do both in one round trip.
        self.counter_timeout = timeout
        return False

    def incr(self, key: Any, delta: int = 1, version: int | None = None) -> int:
        if not key.startswith(_COUNTER):
            return super().incr(key, delta, version)
        return self._cache.redis.execute_command("EVAL", _COUNT, 1, self.make_key(key, version), self.counter_timeout)
