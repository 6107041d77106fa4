"""What the released version stored opens in this one, and its `aioq` works against this server."""

import shutil
import sys
import uuid
from functools import cache
from pathlib import Path

import pytest

from aioq.runner.saved import load_run
from tests.support.clients import Site, same_answers
from tests.support.services import create_database, postgresql
from tests.upgrade.released import ANSWERED, PACK, RELEASED, WHO, aioq, manage, model, signed_in, store_everything

pytestmark = pytest.mark.upgrade
CURRENT = Path(sys.executable).parent
# The database of the released version, and the one that its backup is restored to.
UPGRADES = {
    "sqlite in place": ("sqlite", None),
    "postgresql in place": ("postgresql", None),
    "sqlite restored to sqlite": ("sqlite", "sqlite"),
    "postgresql restored to postgresql": ("postgresql", "postgresql"),
}


@pytest.fixture(scope="module")
def new_database():
    with postgresql(fsync="off") as server:
        yield lambda kind: "" if kind == "sqlite" else create_database(server, uuid.uuid4().hex)


@pytest.fixture(scope="module")
def stored_on(new_database, tmp_path_factory):
    return cache(lambda kind: store_everything(tmp_path_factory.mktemp(kind), DATABASE_URL=new_database(kind)))


@pytest.fixture(scope="module", params=UPGRADES)
def upgraded(request, stored_on, new_database, tmp_path_factory):
    """This version at the released one's address, what that one stored, and what is served before any test writes."""
    source, target = UPGRADES[request.param]
    stored = stored_on(source)
    old, site = stored.site, Site(tmp_path_factory.mktemp("upgraded"))
    site.port, site.url, site.http.base_url, site.environment = old.port, old.url, old.url, dict(old.environment)
    shutil.copytree(old.folder / "user", site.folder, dirs_exist_ok=True)
    if target:
        site.environment |= {"AIOQ_DATA_DIR": str(site.data), "DATABASE_URL": new_database(target)}
        manage(site, "restore", old.folder / "backup.zip")
    with site:
        yield site, stored, {path: site.http.get(path) for path in stored.files | stored.documents}


def test_what_was_signed_or_published_is_served_unchanged(upgraded):
    _, stored, served = upgraded
    assert {path: served[path].content for path in stored.files} == stored.files
    for path, before in stored.documents.items():
        now = served[path].raise_for_status().json()
        # A document may gain keys. `verification` is the registry's own check, which is made anew each time.
        kept = before.keys() - {"verification"}
        assert {key: now[key] for key in kept} == {key: before[key] for key in kept}, path


def test_an_account_keeps_its_password_its_token_and_its_open_attempt(upgraded):
    site, stored, _ = upgraded
    body = {"attemptId": stored.paper["attemptId"], "answers": same_answers(stored.paper)}
    cert_id = site.http.post("/api/eval/submit", json=body).raise_for_status().json()["scoreReport"]["certId"]
    assert cert_id in site.http.get("/api/me/certifications", headers={"Authorization": f"Bearer {stored.token}"}).text
    with signed_in(site) as browser:
        assert cert_id in browser.get("/me/certifications").text
    manage(site, "reproduce_attempt", stored.cert_id)


def test_a_killed_run_resumes_with_only_what_is_left(upgraded):
    site, stored, _ = upgraded
    requests = []
    with model(lambda: requests.append(None)) as url:
        (report,) = aioq(CURRENT, site.folder, "measure", "--resume", "run", "--base-url", url, "--yes")["reports"]
    assert report["diagnostics"]["unansweredItems"] == 0
    assert aioq(CURRENT, site.folder, "verify", "run", "--server", site.url)["holds"]
    assert all(row["reply"] and row["conformance"] is not None for row in load_run(site.folder / "run").items)
    # One more request is allowed for a probe.
    assert len(requests) - (len(same_answers(stored.paper)) - ANSWERED) in (0, 1)


def test_a_saved_bundle_and_audit_state_still_hold(upgraded):
    site, _, _ = upgraded
    assert aioq(CURRENT, site.folder, "verify", "bundle.json", "--keys", "state.json")["holds"]
    assert aioq(CURRENT, site.folder, "verify", "bundle.json", "--server", site.url)["holds"]
    shutil.copy(site.folder / "state.json", site.folder / "carried-on.json")
    assert aioq(CURRENT, site.folder, "audit", "--server", site.url, "--state", "carried-on.json")["stateSaved"]


def test_the_released_commands_run_folders_are_shown(stored_on, tmp_path):
    killed = aioq(CURRENT, stored_on("sqlite").site.folder / "user", "show", "run", "--html", tmp_path / "killed.html")
    assert (killed["finished"], sum(item["reply"] is not None for item in killed["items"])) == (False, ANSWERED)
    with Site(tmp_path, program=[RELEASED / "aioq-site"]) as site, model(lambda: None) as url:
        line = ["measure", "--server", site.url, *WHO, "--base-url", url, "--model", "fixed", "--model-version", "1"]
        for name, options, answers in (
            ("paired", ["--paired", "--repeat", "2"], 144),
            ("practice", ["--practice"], 12),
        ):
            aioq(RELEASED, tmp_path, *line, *options, "--out", name)
            shown = aioq(CURRENT, tmp_path, "show", name, "--html", "run.html", "--csv", "run.csv")
            assert sum(item["conformance"] is not None and bool(item["reply"]) for item in shown["items"]) == answers


def measure_verify_and_audit(site, *options):
    server = ("--server", site.url)
    (report,) = aioq(RELEASED, site.folder, "measure", *server, *WHO, "--baseline", "random", *options)["reports"]
    assert aioq(RELEASED, site.folder, "verify", report["certId"], *server)["holds"]
    assert aioq(RELEASED, site.folder, "audit", *server, "--state", "state.json")["holds"]


def test_the_released_command_works_after_staff_carry_on(upgraded):
    site, _, _ = upgraded
    manage(site, "retire_items", "secret-001")
    measure_verify_and_audit(site, "--pack", PACK)


def test_the_released_audit_holds_after_a_record_of_its_time_is_erased(upgraded):
    site, stored, _ = upgraded
    manage(site, "withdraw_record", stored.cert_id, "--erase", "--reason", "Personal data.")
    assert site.http.get(f"/api/certifications/{stored.cert_id}").json()["withdrawal"]["hidden"]
    assert aioq(RELEASED, site.folder, "audit", "--server", site.url, "--state", "state.json")["holds"]


def test_the_released_command_works_against_a_new_registry(tmp_path):
    with Site(tmp_path) as site:
        measure_verify_and_audit(site)
