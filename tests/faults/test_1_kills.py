"""Processes that die without warning."""

import random
import time

import pytest

from tests.faults.cluster import CELERY, Node, http, kill
from tests.faults.traffic import Traffic, new_report
from tests.support import banks
from tests.support.services import wait_until

pytestmark = pytest.mark.faults
KILLS = 20


def kill_again_and_again(node, traffic):
    moments = random.Random(1)
    for number in range(KILLS):
        traffic.wait_for_reports(3)
        time.sleep(moments.uniform(0, 0.1))
        if number % 2:
            kill(node.serve)
        else:
            # The supervisor alone: its worker must follow, and free the port.
            node.serve.process.kill()
            node.serve.process.wait()
            wait_until(lambda: node.health() is None, "the orphan to end")
        node.serve.start()
    traffic.wait_for_reports(3)


def test_killing_the_embedded_server_loses_nothing(tmp_path, measured):
    node = Node(tmp_path)
    with node.serve.running():
        with Traffic().flowing(*[node.url] * 4, pause=0) as traffic:
            kill_again_and_again(node, traffic)
        assert traffic.unanswered, "no kill met a submission"
        measured(traffic.settle(node.url))
        node.audit()


def test_killing_a_web_node_loses_nothing_and_spares_the_other(cluster, measured):
    victim, survivor = cluster.nodes
    with Traffic().flowing(survivor.url, pause=0.3) as spared, Traffic().flowing(*[victim.url] * 4, pause=0) as traffic:
        kill_again_and_again(victim, traffic)
    assert traffic.unanswered, "no kill met a submission"
    assert {reply.status for reply in spared.replies} == {201}
    measured(f"{traffic.settle(survivor.url)}; on the other node {spared.settle(victim.url)}")


def test_a_rotation_is_whole_or_absent_when_its_worker_is_killed_and_two_beats_run(cluster):
    def state():
        return cluster.sql(
            "SELECT (SELECT count(*) FROM itembank_epoch),"
            " (SELECT count(*) FROM registry_leaf WHERE kind = 'commitment'),"
            " count(*) FILTER (WHERE status = 'active'), count(*) FILTER (WHERE status = 'retired')"
            " FROM itembank_bankitem WHERE gate = 'B'"
        )[0]

    reserve = banks.write(cluster.folder / "reserve", {"pool.json": banks.pool(banks.variants("reserve"))})
    cluster.nodes[0].manage("import_bank", reserve)
    new_report(cluster.nodes[0].url)
    epochs, leaves, active, retired = before = state()

    # A rotation records its events last, so it stops here with its epoch, leaf and items written.
    with cluster.locked("operators_event", "EXCLUSIVE"):
        cluster.sql("UPDATE itembank_pack SET exposure_limit = 1")
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'operators_event'::regclass"
        wait_until(lambda: cluster.sql(waiting), "a rotation to reach its end")
        kill(cluster.worker)
    # A report needs the log's lock, so once there is one the dead worker's transaction is over.
    new_report(cluster.nodes[0].url)
    assert state() == before

    with cluster.tasks.service("second-beat", [*CELERY, "beat"]).running():
        cluster.worker.start()
        for _ in range(3):
            cluster.wait_for_tasks()
    assert state() == (epochs + 1, leaves + 1, active, retired + active // 6)
    commitment = http.get(f"{cluster.url}/content/bench-items/{banks.PACK}.gateb-commitment.json").json()
    assert len(commitment["hashes"]) == active
    cluster.sql("UPDATE itembank_pack SET exposure_limit = 1000000")
