from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection

from registry.models import Leaf, Record
from tests.support import command

pytestmark = pytest.mark.django_db(transaction=True)


def contents(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "manifest.json"}


def test_a_backup_restores_whole_or_not_at_all_and_overwrites_nothing(demo, owner, settings, tmp_path):
    report, paper, backup = demo.report(modelName="모델 ✓"), demo.start(), tmp_path / "backup.zip"
    command("withdraw_record", demo.report()["certId"], "--reason", "Sent twice.")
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
    assert demo.submit(paper).status_code == 201
    assert demo.report()["signatureKeyId"] == report["signatureKeyId"]
    with pytest.raises(IntegrityError):
        Leaf.objects.update(body="forged")


def test_a_backup_restores_in_a_later_version_and_is_refused_by_an_earlier_one(demo, settings, tmp_path):
    report = demo.report()
    settings.MIGRATION_MODULES = {"aioq_site": "tests.site.later_migrations"}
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
        command("migrate", "aioq_site", "zero")
    settings.MIGRATION_MODULES = {}
    with pytest.raises(CommandError, match="A later version"):
        command("restore", tmp_path / "later.zip")
