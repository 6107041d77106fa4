"""A real `serve` on the embedded database."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.clients import Site
from tests.support.services import wait_until


def test_periodic_tasks_run_as_soon_as_it_starts(live_site, settings):
    with closing(sqlite3.connect(live_site.data / "aioq.sqlite3")) as database:

        def finished():
            return {name for (name,) in database.execute("SELECT name FROM operators_taskrun")}

        wait_until(lambda: len(finished()) == len(settings.CELERY_BEAT_SCHEDULE), "the periodic tasks")
        assert finished() == {task.rpartition(".")[2] for task in settings.CELERY_BEAT_SCHEDULE}


def test_its_files_are_for_the_owner_only(live_site):
    live_site.report()
    files = [live_site.data, *live_site.data.rglob("*")]
    assert {"secret-key", "keys", "aioq.sqlite3"} <= {file.name for file in files}
    assert [file for file in files if file.stat().st_mode & 0o077] == []


@pytest.mark.tools
def test_no_starter_leaves_a_new_registry_empty_and_ready(tmp_path):
    with Site(tmp_path, "--no-starter") as site:
        assert site.http.get("/api/standards-packs").json() == {"packs": []}
        assert site.http.get("/readyz").status_code == 200
