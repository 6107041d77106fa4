"""Django's PostgreSQL backend, for threads that each keep a connection to a server that may stop or hang.

A pool would make every request wait out its timeout while the server is down, and return late after it.
"""

import select
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import psycopg
from django.core.exceptions import ImproperlyConfigured
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper

# A node that vanishes in the middle of a submission holds the log's lock for this long.
ABANDONED_TRANSACTION = "20s"
_NEEDS_SESSION_MODE = (
    "DATABASE_URL names a pooler in transaction or statement mode, where timeouts, locks and cursors would pass from "
    "one client to another. Add pool_mode=session to this database's line in pgbouncer.ini, or name PostgreSQL itself."
)


class Connection(psycopg.Connection):
    timeout_seconds: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.timeout_seconds)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                # The answer never came, so nothing else can be sent on this connection.
                self.pgconn.finish()
            raise


def _server_process(connection: Any) -> int:
    return connection.execute("SELECT pg_backend_pid()").fetchone()[0]


@lru_cache(maxsize=256)
def _numbered(statement: str) -> str:
    """The statement with $1, $2 and so on for its placeholders, and % for each %%."""
    count = statement.replace("%%", "").count("%s")
    return statement % tuple(f"${number + 1}" for number in range(count))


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
    pooled = False

    def init_connection_state(self) -> None:
        # Only web workers have a timeout.
        seconds = self.settings_dict.get("TIMEOUT")
        # Just over statement_timeout, so that the connection is dropped only if the server does not answer at all.
        self.connection.timeout_seconds = seconds and seconds + 0.5
        with self.wrap_database_errors:
            # A pooler makes up the process id that it gives to a client.
            self.pooled = _server_process(self.connection) != self.connection.info.backend_pid
            if self.pooled:
                # Django closes it after the request or task, which frees its place in the pool for another thread.
                self.close_at = 0
                # The check opens a second connection, so web workers leave it to `serve`, or they would fill the pool.
                if not seconds and self._sessions_are_shared():
                    self.connection.close()
                    raise ImproperlyConfigured(_NEEDS_SESSION_MODE)
            else:
                # Planning a prepared statement anew would take longer than running it.
                self.connection.execute("SET plan_cache_mode = force_generic_plan")
                # At the default cost, a plan that is made while its tables are small goes on scanning them whole.
                self.connection.execute("SET random_page_cost = 1.1")
            if seconds:
                self.connection.execute(
                    "SELECT set_config('statement_timeout', %s, false),"
                    " set_config('idle_in_transaction_session_timeout', %s, false)",
                    [f"{seconds}s", ABANDONED_TRANSACTION],
                )
            # A search's estimated cost would have it compiled, which takes 400 ms for a query that runs in 5.
            self.connection.execute("SET jit = off")
        super().init_connection_state()

    def _sessions_are_shared(self) -> bool:
        """Whether a client's statements reach several server processes, or two clients' reach the same one."""
        try:
            with Connection.connect(**self.get_connection_params(), autocommit=True) as other:
                other.timeout_seconds = 3
                ours, theirs = ({_server_process(client) for _ in range(5)} for client in (self.connection, other))
                return len(ours) > 1 or len(theirs) > 1 or ours == theirs
        except psycopg.OperationalError:
            # The pool is full. One that shares sessions would have lent this idle connection's.
            return False

    def preparing_cursor(self: Any) -> CursorWrapper:
        self.close_if_health_check_failed()
        self.ensure_connection()
        # Django cannot show the text of a prepared statement, and a pooled connection would not keep one.
        if self.queries_logged or self.pooled:
            return self.cursor()
        with self.wrap_database_errors:
            return self._prepare_cursor(PreparingCursor(self.connection))

    def is_usable(self) -> bool:
        if self.connection is None or self.connection.closed:
            return False
        # A server that stops says so to its idle connections, so a quiet one is taken as usable.
        # Asking a silent server would add a timeout to the one that the request then waits out.
        socket = select.poll()
        socket.register(self.connection.fileno(), select.POLLIN)
        return not socket.poll(0) or super().is_usable()
