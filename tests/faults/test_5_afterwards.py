"""What must hold when all of the faults are over."""

import json
import re

import pytest

from tests.faults.cluster import http
from tests.faults.traffic import new_report

pytestmark = pytest.mark.faults


def test_no_log_holds_a_secret(cluster):
    new_report(cluster.url)
    http.get(f"{cluster.url}/accounts/confirm-email/mailed-key/?email=someone@example.org")
    secret_key = (cluster.folder / "secrets/secret-key").read_text()
    logs = [path.read_text() for path in cluster.folder.glob("*/*.log")]
    assert len(logs) >= 5
    for log in logs:
        # The one address is the example in the steps that `serve` prints.
        secrets = (
            rf"att_\w+|(?<!you)@example\.org|mailed-key|PRIVATE KEY|secret-0\d\d|Traceback|{re.escape(secret_key)}"
        )
        assert re.findall(secrets, log) == []
        assert all("time" in json.loads(line) for line in log.splitlines() if line.startswith("{"))


def test_the_audit_is_clean(cluster, measured):
    new_report(cluster.url)
    cluster.nodes[0].audit(cluster.url)
    measured(f"{cluster.sql('SELECT count(*) FROM registry_record')[0][0]} records")
