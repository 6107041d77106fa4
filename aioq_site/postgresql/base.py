"""Django's PostgreSQL backend, for threads that each keep a connection to a server that may stop or hang.

A pool would make every request wait out its timeout while the server is down, and return late after it.
"""

import select
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper

# A node that vanishes in the middle of a submission holds the log's lock for this long.
ABANDONED_TRANSACTION = "20s"


class Connection(psycopg.Connection):
    patience: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                # The answer never came, so nothing else can be sent on this connection.
                self.pgconn.finish()
            raise


@lru_cache(maxsize=256)
def _numbered(statement: str) -> str:
    return statement % tuple(f"${number + 1}" for number in range(statement.count("%s")))


class PreparingCursor(psycopg.RawCursor):
    """The server keeps each statement that this runs, and may keep its plan."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Any:
        # Only for this call: while it is set, psycopg also keeps the text of the ORM's queries, however large.
        self.connection.prepare_threshold = 0
        try:
            return super().execute(_numbered(query), params, **options)
        finally:
            self.connection.prepare_threshold = None


class DatabaseWrapper(base.DatabaseWrapper):
    Database: Any = SimpleNamespace(**vars(psycopg) | {"connect": Connection.connect})

    def init_connection_state(self) -> None:
        if seconds := self.settings_dict.get("TIMEOUT"):
            # The server gives up first, if it can. Only a silent one costs the connection.
            self.connection.patience = seconds + 0.5
            with self.wrap_database_errors:
                self.connection.execute(
                    "SELECT set_config('statement_timeout', %s, false),"
                    " set_config('idle_in_transaction_session_timeout', %s, false)",
                    [f"{seconds}s", ABANDONED_TRANSACTION],
                )
        with self.wrap_database_errors:
            # A search's estimated cost would have it compiled, which takes 400 ms for a query that runs in 5.
            # And planning a prepared one anew would take longer than running it.
            self.connection.execute("SET jit = off; SET plan_cache_mode = force_generic_plan")
        super().init_connection_state()

    def preparing_cursor(self: Any) -> CursorWrapper:
        if self.queries_logged:
            # Django cannot show the text of a prepared statement.
            return self.cursor()
        self.close_if_health_check_failed()
        self.ensure_connection()
        with self.wrap_database_errors:
            return self._prepare_cursor(PreparingCursor(self.connection))

    def is_usable(self) -> bool:
        if self.connection is None or self.connection.closed:
            return False
        # A server that stops says so to its idle connections, so a quiet one needs no round trip.
        socket = select.poll()
        socket.register(self.connection.fileno(), select.POLLIN)
        return not socket.poll(0) or super().is_usable()
