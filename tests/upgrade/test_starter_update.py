"""The released version's starter pack stays through an upgrade, until staff take the new one."""

import sys
from pathlib import Path

import pytest

from tests.support.clients import Site
from tests.support.staff import hidden_fields
from tests.upgrade.released import EMAIL, PASSWORD, RELEASED, aioq, manage, signed_in

pytestmark = pytest.mark.upgrade
PACK = "/admin/itembank/pack/eu-ai-act"


def measured_with(site):
    report = site.report()
    return report["packVersion"], report["conditions"]["poolVisibility"], report["conditions"]["bankEpoch"]


def test_the_starter_is_kept_and_the_admin_offers_the_new_one(tmp_path):
    def holds(*arguments):
        return aioq(Path(sys.executable).parent, tmp_path, *arguments, "--server", site.url)["holds"]

    def commitment(**query):
        return site.http.get("/content/bench-items/eu-ai-act.gateb-commitment.json", params=query).json()["hashes"]

    site = Site(tmp_path)
    site.environment["AIOQ_PUBLIC_URL"] = site.url
    current, site.program = site.program, [RELEASED / "aioq-site"]
    site.start()
    try:
        manage(site, "createsuperuser", "--noinput", "--email", EMAIL, DJANGO_SUPERUSER_PASSWORD=PASSWORD)
        cert_id, before = site.report()["certId"], commitment()
    finally:
        site.stop()

    site.program = current
    with site, signed_in(site) as browser:
        assert f"{PACK}/starter/" in browser.get(f"{PACK}/change/").text
        question = browser.get(f"{PACK}/starter/")
        assert (measured_with(site), commitment()) == (("0.0.1", "public", 1), before)
        assert holds("audit", "--state", "state.json")

        assert "Published eu-ai-act" in browser.post(f"{PACK}/starter/", data=hidden_fields(question)).text
        assert (measured_with(site), commitment(epoch=1)) == (("0.0.2", "public", 2), before)
        assert [entry["id"] for entry in commitment()] == [f"starter2-b-{n:03}" for n in range(1, 97)]
        assert holds("audit", "--state", "state.json")
        assert holds("verify", cert_id)
