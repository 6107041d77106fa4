"""Django's PostgreSQL backend, for threads that each keep a connection to a server that may stop or hang.

A pool would make every request wait out its timeout while the server is down, and return late after it.
"""

import select
from types import SimpleNamespace
from typing import Any

import psycopg
from django.db.backends.postgresql import base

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
            self.connection.execute("SET jit = off")
        super().init_connection_state()

    def is_usable(self) -> bool:
        if self.connection is None or self.connection.closed:
            return False
        # A server that stops says so to its idle connections, so a quiet one needs no round trip.
        socket = select.poll()
        socket.register(self.connection.fileno(), select.POLLIN)
        return not socket.poll(0) or super().is_usable()
