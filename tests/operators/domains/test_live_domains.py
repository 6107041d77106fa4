"""A real `serve` checks a proof by itself, and the installed `aioq` shows the domain."""

import subprocess

import pytest

from tests.aioq.runner.mock_servers import AIOQ
from tests.support.clients import Site, clean_environment
from tests.support.services import wait_until

# An account whose proof has lapsed, on a registry that asks for a domain.
SETUP = """
from datetime import datetime, UTC
from operators.models import *
then = datetime(2020, 1, 1, tzinfo=UTC)
user = User.objects.create_verified("owner@example.org")
user.domains.create(name="lab.example", token="abc", chosen=True, found_at=then, checked_at=then)
MeasuringPolicy.objects.create(who_may_measure="domains")
"""


@pytest.mark.tools
def test_a_served_registry_checks_dns_and_the_terminal_names_the_domain(dns, tmp_path):
    def aioq(*arguments, **variables):
        done = subprocess.run(
            [AIOQ, *arguments], env=clean_environment(**variables), cwd=tmp_path, capture_output=True, text=True
        )
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    dns.publish("_aioq.lab.example", '"aioq-verification=abc"')
    resolver = "{}:{}".format(*dns.address)
    with Site(tmp_path / "site", AIOQ_DNS_RESOLVER=resolver, AIOQ_TASK_INTERVAL="1") as site:
        assert site.manage("shell", "-c", SETUP).returncode == 0
        wait_until(lambda: dns.asked, "the periodic check")
        measure = ("measure", "--server", site.url, "--operator", "Lab", "--email", "owner@example.org")
        measure += ("--baseline", "random", "--yes")
        code, said = aioq(*measure)
        assert code and "Only accounts with a verified domain may measure here" in said
        (token,) = site.manage("create_token", "owner@example.org").stdout.splitlines()
        code, said = aioq(*measure, AIOQ_TOKEN=token)
        assert code == 0 and "Lab (verified: lab.example)" in said
        (summary,) = site.http.get("/api/certifications/registry").json()["results"]
        assert "Lab (verified: lab.example)" in aioq("verify", summary["url"])[1]
    assert dns.asked == ["_aioq.lab.example."]
