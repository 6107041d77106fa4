"""Runs a command with a private PostgreSQL and Redis as its DATABASE_URL and REDIS_URL."""

import os
import subprocess
import sys

from tests.support.services import postgresql, redis_server

if __name__ == "__main__":
    with postgresql(fsync="off") as database, redis_server() as redis:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": database.url, "REDIS_URL": redis.url}))
