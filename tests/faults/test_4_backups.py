"""Backups that are taken while reports are issued, restored on the other kind of database as well."""

import json
from zipfile import ZipFile

import psycopg
import pytest

from tests.faults.cluster import Node, http
from tests.faults.traffic import Traffic, exported, new_paper, new_report, submit
from tests.support.services import create_database

pytestmark = pytest.mark.faults


def tables(backup):
    with ZipFile(backup) as archive:
        names = [name for name in archive.namelist() if name.startswith("tables/")]
        # Each database has its own order for text keys, and for the keys of a JSON column.
        return {n: sorted(json.dumps(json.loads(row), sort_keys=True) for row in archive.open(n)) for n in names}


@pytest.mark.parametrize("target", ["postgresql", "sqlite"])
def test_a_backup_of_a_busy_cluster_restores(cluster, tmp_path, target, measured):
    source, backup = cluster.nodes[0], tmp_path / "backup.zip"
    paper = new_paper(source.url)
    with Traffic().flowing(*(node.url for node in cluster.nodes)) as traffic:
        acknowledged = list(traffic.reports)
        source.manage("backup", backup)
    database = {"DATABASE_URL": create_database(cluster.postgresql, "restored")} if target == "postgresql" else {}
    node = Node(tmp_path / "restored", **database)
    measured(node.manage("restore", backup).splitlines()[0])
    with node.serve.running():
        restored = exported(node.url)
        assert exported(source.url).endswith(restored)
        assert all(report["certId"].encode() in restored for report in acknowledged)
        assert submit(node.url, paper).status_code == 201
        node.audit()


def test_the_move_from_sqlite_to_postgresql_keeps_every_row(cluster, tmp_path):
    before, after = tmp_path / "before.zip", tmp_path / "after.zip"
    embedded = Node(tmp_path / "site")
    with embedded.serve.running():
        with Traffic().flowing(embedded.url, embedded.url) as traffic:
            embedded.manage("backup", tmp_path / "while-busy.zip")
        assert {reply.status for reply in traffic.replies} == {201}
        paper, records = new_paper(embedded.url), exported(embedded.url)
        checkpoint = http.get(f"{embedded.url}/api/log/checkpoint").text
        embedded.audit()
    embedded.manage("backup", before)

    # The same folder, so the keys and the auditor's last checkpoint carry over.
    moved = Node(embedded.folder, DATABASE_URL=(url := create_database(cluster.postgresql, "moved")))
    moved.manage("restore", before)
    moved.manage("backup", after)
    assert tables(after) == tables(before)
    with psycopg.connect(url) as connection, pytest.raises(psycopg.IntegrityError):
        connection.execute("DELETE FROM registry_leaf")
    with moved.serve.running():
        assert exported(moved.url) == records
        assert http.get(f"{moved.url}/api/log/checkpoint").text == checkpoint
        assert submit(moved.url, paper).status_code == 201
        new_report(moved.url)
        moved.audit()
