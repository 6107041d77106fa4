from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection
from django.db.models.signals import post_migrate

from aioq_common.migrating import migrate, needs_migration
from registry.log.ledger import locked_ledger
from tests.support.clients import command


@pytest.fixture
def later_version(transactional_db, settings):
    with locked_ledger() as ledger:
        ledger.append("record", "an id", "0" * 64)
    settings.MIGRATION_MODULES = {"aioq_common": "tests.aioq_common.later_migrations"}
    yield
    command("migrate", "aioq_common", "zero")


def run(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.description and cursor.fetchall()


def assert_refused(*statements):
    for statement in statements:
        with pytest.raises(IntegrityError, match="cannot be changed"):
            run(statement)


def test_nodes_that_start_together_fill_protect_and_index_a_new_column(later_version):
    def start(_):
        try:
            migrate()
        finally:
            connection.close()

    with ThreadPoolExecutor() as nodes:
        list(nodes.map(start, range(2)))
    assert run("SELECT note FROM registry_leaf") == [("migrated",)]
    assert_refused("UPDATE registry_leaf SET note = 'forged'", "DELETE FROM registry_leaf")


def test_a_migration_that_fails_leaves_the_triggers(later_version, monkeypatch):
    def fail(*arguments):
        raise InterruptedError

    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr("django.db.migrations.RunSQL.database_forwards", fail)
        migrate()
    assert_refused("UPDATE registry_leaf SET kind = 'forged'", "DELETE FROM registry_leaf")
    migrate()
    assert not needs_migration()


def test_a_start_that_ends_after_the_last_migration_is_finished_by_the_next(later_version):
    def fail(**kwargs):
        raise InterruptedError

    post_migrate.connect(fail)
    try:
        with pytest.raises(InterruptedError):
            migrate()
    finally:
        post_migrate.disconnect(fail)
    assert needs_migration()
    migrate()
    assert not needs_migration()
