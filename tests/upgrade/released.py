"""Has the released version store one of everything, through its documented commands and URLs alone."""

import json
import re
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx

from tests.support import banks
from tests.support.chat_endpoint import Handler, Server
from tests.support.clients import IDENTITY, ROOT, LegacyIssuer, Site, clean_environment
from tests.support.services import free_port

# `make test-upgrade` installs it here.
RELEASED = ROOT / ".venv-released/bin"
PACK = "private-pack"
EMAIL, PASSWORD = "admin@example.org", "correct horse battery"
WHO = ("--operator", "Example Lab", "--email", "operator@example.org", "--yes")
ANSWERED = 5


def manage(site, *arguments, **settings):
    result = site.manage(*arguments, **settings)
    assert result.returncode == 0, result.stdout + result.stderr


def aioq(programs, folder, *arguments):
    line = [programs / "aioq", *arguments, "--json"]
    result = subprocess.run(line, cwd=folder, env=clean_environment(), capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def send_form(browser, path, **fields):
    browser.get(path).raise_for_status()
    return browser.post(path, data=fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})


@contextmanager
def signed_in(site):
    with httpx.Client(base_url=site.url, follow_redirects=True, timeout=60) as browser:
        send_form(browser, "/accounts/login/", login=EMAIL, password=PASSWORD)
        yield browser


@contextmanager
def model(on_request):
    class Watched(Handler):
        def do_POST(self):
            on_request()
            super().do_POST()

    with Server(port := free_port(), handler=Watched) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.shutdown()


@dataclass
class Stored:
    """`site.folder` holds backup.zip, and `site.folder / "user"` what an operator and an auditor saved."""

    site: Site
    token: str = ""
    paper: dict = field(default_factory=dict)
    cert_id: str = ""
    documents: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)


def store_everything(folder, **settings):
    site = Site(folder, program=[RELEASED / "aioq-site"], AIOQ_RATE_LIMIT="1000/10m", **settings)
    site.environment["AIOQ_PUBLIC_URL"] = site.url
    stored = Stored(site)
    site.start()
    try:
        records = _issue_records(site)
        stored.cert_id = records[0]
        _open_account_and_attempt(stored)
        _save_as_a_user(stored)
        _note_what_is_served(stored, records)
        manage(site, "backup", "backup.zip")
    finally:
        site.stop()
    return stored


def _issue_records(site):
    """Over two epochs and two keys, with a reference, a certificate and both kinds of withdrawal."""
    bank = json.loads(json.dumps(banks.files()).replace(banks.PACK, PACK))
    manage(site, "import_bank", banks.write(site.folder / "bank", bank), "--publish")
    panel = [site.report(choice, packId=PACK, modelName=f"모델 {choice}")["certId"] for choice in "abc"]
    manage(site, "build_reference", PACK, "--unadapted", *panel)
    manage(site, "retire_items", "secret-000")
    manage(site, "rotate_signing_key")
    current, withdrawn, hidden = (site.report(packId=PACK)["certId"] for _ in range(3))
    manage(site, "withdraw_record", withdrawn, "--reason", "Sent by mistake.")
    manage(site, "withdraw_record", hidden, "--reason", "Personal data.", "--hide")
    issuer = LegacyIssuer()
    banks.write(site.folder, {"certificates.json": [certificate := issuer.certificate()], "keys.json": issuer.keys})
    manage(site, "import_certificates", "certificates.json", "--keys", "keys.json")
    return [current, withdrawn, hidden, certificate["certId"], *panel]


def _open_account_and_attempt(stored):
    manage(stored.site, "createsuperuser", "--noinput", "--email", EMAIL, DJANGO_SUPERUSER_PASSWORD=PASSWORD)
    with signed_in(stored.site) as browser:
        page = send_form(browser, "/me/keys", kind="aio_t_", name="laptop").text
    stored.token = re.search(r"aio_t_[\w-]{20,}", page)[0]
    headers = {"Authorization": f"Bearer {stored.token}"}
    reply = stored.site.http.post("/api/eval/attempt", json=IDENTITY | {"packId": PACK}, headers=headers)
    stored.paper = reply.raise_for_status().json()


def _save_as_a_user(stored):
    site, requests = stored.site, []
    (folder := site.folder / "user").mkdir()

    def kill_in_the_middle():
        requests.append(None)
        # The first is the probe.
        if len(requests) > 1 + ANSWERED:
            run.kill()

    with model(kill_in_the_middle) as url:
        line = [RELEASED / "aioq", "measure", "--server", site.url, *WHO, "--pack", PACK, "--out", "run"]
        line += ["--base-url", url, "--model", "fixed", "--model-version", "1", "--concurrency", "1"]
        run = subprocess.Popen(line, cwd=folder, env=clean_environment())
        assert run.wait(120) == -9
    aioq(RELEASED, folder, "audit", "--server", site.url, "--state", "state.json")
    bundle = site.http.get(f"/api/certifications/{stored.cert_id}/bundle.json").raise_for_status()
    (folder / "bundle.json").write_bytes(bundle.content)


def _note_what_is_served(stored, records):
    def get(path):
        return stored.site.http.get(path).raise_for_status()

    reference = get(f"/api/certifications/{stored.cert_id}").json()["scoreReport"]["referenceBand"]["referenceSha256"]
    files = [
        "/api/certifications/registry.jsonl",
        "/api/log/checkpoint",
        f"/content/reference-distributions/tier0-v2.json?sha256={reference}",
    ]
    documents = ["/.well-known/aio-cert-key.json", "/api/log/entries?start=0&count=1000"]
    documents += [f"/api/certifications/{cert_id}" for cert_id in records]
    for epoch in (1, 2):
        documents.append(f"/content/bench-items/{PACK}.gateb-commitment.json?epoch={epoch}")
        documents.append(f"/content/standards-packs/item-banks/{PACK}.public.json?epoch={epoch}")
    stored.files = {path: get(path).content for path in files}
    stored.documents = {path: get(path).json() for path in documents}
