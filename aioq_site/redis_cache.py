"""The cache that nodes share. Only a site that has Redis imports this."""

import logging
from functools import cached_property
from typing import Any

import redis
from django.core.cache.backends import redis as django_redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from aioq.errors import Unavailable

logger = logging.getLogger(__name__)

_COUNT = """
local ends = tonumber(redis.call('HGET', KEYS[1], 'ends')) or 0
if ends <= tonumber(ARGV[1]) then
    ends = ARGV[1] + ARGV[2]
    redis.call('HSET', KEYS[1], 'ends', ends, 'uses', 0)
    redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return {redis.call('HINCRBY', KEYS[1], 'uses', 1), ends}
"""


class _Redis(redis.Redis):
    def execute_command(self, *args: Any, **options: Any) -> Any:
        try:
            # Django gives each thread its own cache, so the thread can keep its connection.
            self.connection = self.connection or self.connection_pool.get_connection()
            return super().execute_command(*args, **options)
        except redis.RedisError as error:
            logger.error("Redis failed: %s", type(error).__name__)
            raise Unavailable("The registry cannot count requests just now. Try again shortly.") from error


class _Client(django_redis.RedisCacheClient):
    def __init__(self, url: str) -> None:
        super().__init__([url])
        # The one retry replaces a connection that a restart closed. A timeout is not worth a second wait.
        retry = Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,))
        self.redis = _Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2, retry=retry)

    def get_client(self, key: Any = None, *, write: bool = False) -> _Redis:
        return self.redis


class RedisCache(django_redis.RedisCache):
    def __init__(self, url: str, params: dict[str, Any]) -> None:
        super().__init__(url, params)
        self.url = url

    @cached_property
    def _cache(self) -> _Client:
        return _Client(self.url)

    def count(self, key: str, now: int, period: int) -> tuple[int, int]:
        """As `LocalCache.count`, in one round trip."""
        uses, ends = self._cache.redis.execute_command("EVAL", _COUNT, 1, self.make_key(key), now, period)
        return uses, ends
