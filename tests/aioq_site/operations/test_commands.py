"""Staff commands as real processes: in the wrong folder, after a move, and when they are stopped."""

import signal
import subprocess
import sys

import pytest
from django.core.management import CommandError

from itembank.files.importing import load_starter
from registry.log.ledger import open_ledger, read_ledger
from tests.support.clients import ROOT, Site, clean_environment, command


@pytest.mark.parametrize(
    "arguments",
    [
        ["rotate_signing_key"],
        ["backup", "backup.zip"],
        ["import_bank", ROOT / "itembank/starter", "--publish"],
        ["createsuperuser", "--noinput", "--email", "admin@example.org"],
        ["changepassword", "admin@example.org"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_in_the_wrong_folder_a_command_says_where_it_looked_and_leaves_nothing(tmp_path, arguments):
    result = Site(tmp_path, AIOQ_DATA_DIR="", AIOQ_PUBLIC_URL="https://registry.example.org").manage(*arguments)
    assert result.returncode == 1
    assert str(tmp_path / "aioq-data/aioq.sqlite3") in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.tools
def test_an_import_makes_a_registry_where_a_setting_says_and_serve_names_its_log(tmp_path):
    site = Site(tmp_path)
    assert "No registry was found" in site.manage("rotate_signing_key").stderr
    assert site.manage("import_bank", ROOT / "itembank/starter", "--publish").returncode == 0
    with site:
        assert "stop `serve`" in site.manage("backup", "move.zip", "--move").stderr
        assert site.http.get("/api/log/checkpoint").text.startswith(f"127.0.0.1:{site.port}/log/")

    assert "has moved" in site.manage("backup", "move.zip", "--move").stdout
    for arguments in (["serve"], ["withdraw_record", "AIO-S0-7Q2M4X9A", "--reason", "Wrong.", "--hide"]):
        result = site.manage(*arguments)
        assert (result.returncode, "has moved to another database" in result.stderr) == (1, True)


def test_the_origin_is_fixed_once_by_the_first_serve(db, settings):
    load_starter()
    for address in ("https://registry.example.org", "https://later.example.org"):
        settings.AIOQ_PUBLIC_URL = address
        open_ledger()
        assert read_ledger().origin.startswith("registry.example.org/log/")


@pytest.mark.parametrize("arguments", [["rotate_signing_key"], ["backup", "backup.zip"]])
def test_with_postgresql_a_folder_that_is_no_nodes_is_refused(api, settings, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    settings.AIOQ_EMBEDDED, kid = False, read_ledger().kid
    settings.AIOQ_SIGNING_KEYS_DIR, settings.AIOQ_SECRET_KEY_PATH = tmp_path / "keys", tmp_path / "secret-key"
    with pytest.raises(CommandError, match="No node keeps its keys"):
        command(*arguments)
    assert read_ledger().kid == kid


STOPPED_BACKUP = """
import os, sys, django
from aioq_site import manage
os.environ["DJANGO_SETTINGS_MODULE"] = "aioq_site.settings"
django.setup()
from aioq_site.operations import backup
backup._write_table = lambda *arguments: os.kill(os.getpid(), 15)
sys.argv = ["aioq-site", "backup", "backup.zip"]
manage.main()
"""


def test_a_backup_that_is_stopped_leaves_no_file(live_site, tmp_path):
    environment = clean_environment(AIOQ_DATA_DIR=str(live_site.data), PYTHONPATH=str(ROOT))
    result = subprocess.run([sys.executable, "-c", STOPPED_BACKUP], env=environment, cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])
