from datetime import timedelta
from unittest.mock import Mock
from zipfile import ZipFile

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection
from django.utils import timezone

from aioq_common.migrating import migrate
from aioq_site.models import SiteContent
from aioq_site.operations.backup import write_backup
from itembank.models import Pack
from itembank.publishing.epochs import plan_publication
from operators.models import User
from registry.models import Leaf, Record
from tests.support import banks
from tests.support.clients import IDENTITY, Site, command, load
from tests.support.staff import PACK, Staff, member

pytestmark = pytest.mark.django_db(transaction=True)


def contents(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "manifest.json"}


def test_a_backup_restores_whole_or_not_at_all_and_overwrites_nothing(demo, owner, settings, tmp_path):
    report, paper, backup = demo.report(modelName="모델 ✓"), demo.start(), tmp_path / "backup.zip"
    command("withdraw_record", demo.report()["certId"], "--reason", "Sent twice.")
    command("vouch_domain", owner.email, "example.org")
    SiteContent.objects.create(logo=bytes(range(256)), logo_type="image/png")
    assert "Saved 2 records" in command("backup", backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    with pytest.raises(CommandError, match="exists"):
        command("backup", backup)
    with pytest.raises(CommandError, match="overwrites nothing"):
        command("restore", backup)

    call_command("flush", interactive=False, verbosity=0)
    settings.AIOQ_SIGNING_KEYS_DIR = tmp_path / "new-keys"
    damaged = bytearray(backup.read_bytes())
    with ZipFile(backup) as archive:
        # Records are restored before this table.
        damaged[archive.getinfo("tables/operators_event.jsonl").header_offset + 100] ^= 0xFF
    for broken in (damaged, damaged[:-50], b""):
        (tmp_path / "broken.zip").write_bytes(broken)
        with pytest.raises(CommandError, match="damaged"):
            command("restore", tmp_path / "broken.zip")
    assert not Record.objects.exists()

    assert "Restored 2 records" in command("restore", backup)
    command("backup", tmp_path / "again.zip")
    assert contents(tmp_path / "again.zip") == contents(backup)
    assert demo.get(f"/api/certifications/{report['certId']}")["scoreReport"] == report
    assert demo.client.get("/logo").content == bytes(range(256))
    assert demo.submit(paper).status_code == 201
    assert demo.report()["signatureKeyId"] == report["signatureKeyId"]
    with pytest.raises(IntegrityError):
        Leaf.objects.update(body="forged")


def test_a_backup_restores_in_a_later_version_and_is_refused_by_an_earlier_one(demo, settings, tmp_path):
    report = demo.report()
    settings.MIGRATION_MODULES = {"aioq_common": "tests.aioq_common.later_migrations"}
    try:
        command("backup", tmp_path / "earlier.zip")
        call_command("flush", interactive=False, verbosity=0)
        command("migrate")
        command("restore", tmp_path / "earlier.zip")
        with connection.cursor() as cursor:
            cursor.execute("SELECT DISTINCT note FROM registry_leaf")
            assert cursor.fetchall() == [("migrated",)]
        assert demo.get(f"/api/certifications/{report['certId']}")["scoreReport"] == report
        command("backup", tmp_path / "later.zip")
    finally:
        command("migrate", "aioq_common", "zero")
    settings.MIGRATION_MODULES = {}
    with pytest.raises(CommandError, match="A later version"):
        command("restore", tmp_path / "later.zip")


@pytest.mark.parametrize(("hours", "confirmed_by"), [(24, None), (26, "admin"), (-2, "command")])
def test_after_an_old_backup_a_private_pool_waits_for_a_curator(demo, tmp_path, hours, confirmed_by):
    curator, taken_at = member("Curators"), timezone.now()
    with time_machine.travel(taken_at, tick=False):
        command("backup", tmp_path / "backup.zip")
    call_command("flush", interactive=False, verbosity=0)
    with time_machine.travel(taken_at + timedelta(hours=hours)):
        said = command("restore", tmp_path / "backup.zip")
    for words in (f"{taken_at:%Y-%m-%d %H:%M}", "hiding", "Erasures", "rotate_signing_key", "retire_items"):
        assert words in said
    assert (f"confirm_pool {banks.PACK}" in said) == bool(confirmed_by)
    assert demo.post("/api/eval/attempt", IDENTITY).status_code == (503 if confirmed_by else 201)
    demo.get("/api/eval/items")

    staff = Staff(curator)
    if confirmed_by == "admin":
        assert "until the pool is confirmed" in staff.read("/admin/")
        assert f"{PACK}/confirm/" in staff.read(f"{PACK}/change/")
        assert Staff(member("Moderators")).client.get(f"{PACK}/confirm/").status_code == 403
        staff.answer(f"{PACK}/confirm/")
    elif confirmed_by == "command":
        assert "Confirmed" in command("confirm_pool", banks.PACK)
    assert "not waiting" in command("confirm_pool", banks.PACK)
    demo.start()


@pytest.mark.parametrize("allowed_by", ["admin", "command", "a move"])
def test_a_restored_reserve_is_not_sealed_until_a_curator_allows_it(demo, tmp_path, allowed_by):
    curator = member("Curators")
    load(banks.pool(banks.variants("more")))
    write_backup(tmp_path / "backup.zip", move=allowed_by == "a move")
    call_command("flush", interactive=False, verbosity=0)
    said, staff = command("restore", tmp_path / "backup.zip"), Staff(curator)
    if allowed_by != "a move":
        assert f"allow_sealing {banks.PACK}" in said and f"{PACK}/allow-sealing/" in staff.read(f"{PACK}/change/")
        assert not plan_publication(Pack.objects.get()).sealed
        command("retire_items", "secret-000", "--replacement", "more-000")
    if allowed_by == "admin":
        assert Staff(member("Moderators")).client.get(f"{PACK}/allow-sealing/").status_code == 403
        staff.answer(f"{PACK}/allow-sealing/")
    elif allowed_by == "command":
        assert "sealed again: 23" in command("allow_sealing", banks.PACK)
    assert "No restore keeps" in command("allow_sealing", banks.PACK)
    assert len(plan_publication(Pack.objects.get()).sealed) == 12


@pytest.mark.skipif(connection.vendor != "postgresql", reason="On SQLite a restore is one transaction.")
@pytest.mark.parametrize("finish", [migrate, lambda: command("migrate")], ids=["any command", "migrate"])
def test_a_restore_that_ends_before_its_migrations_is_finished_whole(demo, owner, tmp_path, monkeypatch, finish):
    load(banks.pool(banks.variants("more")))
    command("erase_person", owner.email)
    command("backup", tmp_path / "backup.zip")
    call_command("flush", interactive=False, verbosity=0)
    monkeypatch.setattr("aioq_site.operations.restore.migrate", Mock(side_effect=SystemExit))
    with pytest.raises(SystemExit):
        command("restore", tmp_path / "backup.zip")
    finish()
    assert not plan_publication(Pack.objects.get()).sealed
    assert User.objects.create_verified("new@example.org").pk > owner.pk
    assert "sealed again: 24" in command("allow_sealing", banks.PACK)
    command("migrate")
    assert plan_publication(Pack.objects.get()).sealed


@pytest.mark.skipif(connection.vendor != "postgresql", reason="It moves to PostgreSQL.")
def test_a_restore_into_postgresql_closes_the_sqlite_database_that_it_continues(settings, tmp_path):
    with Site(tmp_path) as site:
        settings.AIOQ_DATA_DIR, settings.AIOQ_SECRET_KEY_PATH = site.data, site.data / "secret-key"
        settings.SECRET_KEY = settings.AIOQ_SECRET_KEY_PATH.read_text()
        site.manage("backup", "early.zip")
        with pytest.raises(CommandError, match="stop `serve`"):
            command("restore", tmp_path / "early.zip")
        report = site.report()
    with pytest.raises(CommandError, match="has changed since"):
        command("restore", tmp_path / "early.zip")

    site.manage("backup", "move.zip")
    assert "now refuses to be used" in command("restore", tmp_path / "move.zip")
    assert "has moved" in site.manage("withdraw_record", report["certId"], "--reason", "Wrong.", "--hide").stderr
