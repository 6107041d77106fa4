"""PostgreSQL and Redis, stopped or silent."""

import time
from contextlib import contextmanager

import psycopg
import pytest

from tests.faults.cluster import frozen, http
from tests.faults.traffic import Traffic, new_paper, new_report, start, submit
from tests.support.services import wait_until

pytestmark = pytest.mark.faults


@contextmanager
def stopped(service):
    service.stop()
    try:
        yield
    finally:
        service.start()


@contextmanager
def frozen_postgresql(cluster):
    # The server first, so that it starts no backend that the list would miss.
    with psycopg.connect(cluster.database_url) as connection, frozen([cluster.postgresql.process.pid]):
        backends = connection.execute("SELECT pid FROM pg_stat_activity").fetchall()
        with frozen([pid for (pid,) in backends]):
            yield


def through_an_outage(cluster, outage, meanwhile, within):
    """Writes get a JSON 503 in time, attempts stay usable, and everything returns with no restart."""
    urls = [node.url for node in cluster.nodes]
    papers = {url: new_paper(url) for url in urls}
    with Traffic().flowing(*urls, *urls) as traffic:
        with outage:
            for url, paper in papers.items():
                for response in (start(url), submit(url, paper)):
                    assert (response.status_code, response.json()["error"]) == (503, "unavailable")
            for node in cluster.nodes:
                assert (node.health("/healthz"), node.health("/readyz")) == (200, 503)
            meanwhile()
            # Long enough for the beat and the worker to meet it too.
            time.sleep(3)
        back, seen = time.monotonic(), len(traffic.replies)
        wait_until(lambda: {r.url for r in traffic.replies[seen:] if r.status == 201} == set(urls), "both nodes")
        returned = time.monotonic() - back
        traffic.wait_for_reports(10)
    assert {reply.status for reply in traffic.replies} == {201, 503}
    slowest = max(reply.seconds for reply in traffic.replies if reply.status == 503)
    assert slowest < within
    assert [submit(url, paper).status_code for url, paper in papers.items()] == [201, 201]
    cluster.wait_for_tasks()
    return f"slowest 503 in {slowest:.2f} s; back in {returned:.2f} s; {traffic.settle(urls[0])}"


def test_postgresql_stopped_then_started(cluster, measured):
    def pages_say_so():
        for path in ("/registry", "/me/certifications", "/admin/"):
            page = http.get(cluster.url + path, headers={"Cookie": f"sessionid={'s' * 32}"})
            assert (page.status_code, page.headers["Retry-After"]) == (503, "30"), path
            assert page.headers["Content-Type"].startswith("text/html")
        for path in ("registry", "registry.csv", "registry.jsonl"):
            assert http.get(f"{cluster.url}/api/certifications/{path}").status_code == 503, path

    measured(through_an_outage(cluster, stopped(cluster.postgresql), pages_say_so, within=5))


def test_postgresql_silent_then_back(cluster, measured):
    # A statement's 4.5 s, and 3 more if Django then reconnects to leave a transaction. A third wait would pass 10.
    measured(through_an_outage(cluster, frozen_postgresql(cluster), lambda: None, within=10))


def test_redis_stopped_then_started(cluster, measured):
    cert_id = new_report(cluster.nodes[0].url)["certId"]
    api = ("registry", "registry.csv", "registry.jsonl", cert_id, f"{cert_id}/bundle.json", f"{cert_id}/badge.svg")
    pages = ("/", "/registry", f"/registry/{cert_id}", "/verify", "/accounts/login/", "/api/log/checkpoint")

    def reads_go_on():
        for path in (*pages, *(f"/api/certifications/{name}" for name in api)):
            assert http.get(cluster.url + path).status_code == 200, path

    measured(through_an_outage(cluster, stopped(cluster.redis), reads_go_on, within=5))


def test_a_worker_that_holds_tasks_outlives_redis(cluster):
    # Every task ends by writing this table, so the worker is left with two begun, two waiting, and room for more.
    with cluster.locked("operators_taskrun"):
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'operators_taskrun'::regclass"
        wait_until(lambda: len(cluster.sql(waiting)) == 2, "both of the worker's processes to be busy")
        time.sleep(0.3)
        with stopped(cluster.redis):
            time.sleep(2)
    cluster.wait_for_tasks()
    assert cluster.worker.process.poll() is None


def test_redis_silent_then_back(cluster, measured):
    measured(through_an_outage(cluster, frozen([cluster.redis.process.pid]), lambda: None, within=5))


def test_restarts_between_two_requests_cost_none(cluster):
    url = cluster.nodes[0].url
    with Traffic().flowing(*[url] * 8) as traffic:
        traffic.wait_for_reports(20)
    with stopped(cluster.postgresql), stopped(cluster.redis):
        pass
    with Traffic().flowing(*[url] * 8) as traffic:
        traffic.wait_for_reports(20)
    assert {reply.status for reply in traffic.replies} == {201}


def test_a_query_that_waits_too_long_gives_a_503(cluster):
    with cluster.locked("registry_record"):
        reply = http.get(f"{cluster.url}/api/certifications/registry.csv")
    assert (reply.status_code, reply.json()["error"]) == (503, "unavailable")
