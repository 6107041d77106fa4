"""The site's settings, with the speed device that BENCH_WITHOUT names replaced by the plain way."""
# mypy: disable-error-code="method-assign, assignment"

import os
from typing import Any

import redis
from django.db.models.sql import InsertQuery

from aioq_common import prepared
from aioq_common.batching import Batched
from aioq_site.backends import redis_cache
from aioq_site.backends.postgresql.base import DatabaseWrapper
from aioq_site.settings import *  # noqa: F403
from aioq_site.settings import MIDDLEWARE


def nothing() -> None:
    pass


def shared_commits() -> None:
    Batched.__call__ = lambda self, job: self.write([job])[0]


def prepared_statements() -> None:
    """The ORM builds each statement anew, and the database parses it anew."""

    def insert(rows: Any) -> None:
        if rows:
            query, fields = InsertQuery(type(rows[0])), rows[0]._meta.concrete_fields
            query.insert_values([field for field in fields if rows[0].pk is not None or not field.primary_key], rows)
            query.get_compiler("default").execute_sql()

    def select(self: prepared.Prepared, **values: Any) -> Any:
        return run(prepared.Prepared(self.build, replan=self.replan), **values)

    run = prepared.Prepared.__call__
    prepared.insert, prepared.Prepared.__call__ = insert, select
    preparing_cursor()


def preparing_cursor() -> None:
    DatabaseWrapper.preparing_cursor = DatabaseWrapper.cursor


def skipping_page_middleware() -> None:
    MIDDLEWARE.remove(name := "aioq_site.http.middleware.skip_page_middleware")
    MIDDLEWARE.append(name)


def redis_counting_script() -> None:
    del redis_cache.RedisCache.add, redis_cache.RedisCache.incr


def redis_client_and_script() -> None:
    """Django makes a client for each call."""
    redis_cache._Client.get_client = lambda self, *_, **__: redis.Redis(connection_pool=self.redis.connection_pool)
    redis_counting_script()


globals()[os.environ["BENCH_WITHOUT"]]()
