"""Programs in other languages accept what the registry signs.

They need Node, Go, and golang.org/x/mod on the GOPATH, where Debian's golang-golang-x-mod-dev puts it.
"""

import base64
import json
import os
import subprocess
import sys
from itertools import combinations_with_replacement
from pathlib import Path

import pytest

from aioq.formats.canonical import jcs
from aioq.formats.signatures import KEY_DOCUMENT_PATH, read_key_document
from itembank.publishing.retirement import retire_items
from tests.aioq.verification import registry_actions
from tests.support.clients import Site

pytestmark = pytest.mark.tools
OUTSIDE = Path(__file__).with_name("outside")


def run(*line, text="", **options):
    return subprocess.run(line, input=text, capture_output=True, encoding="utf-8", timeout=300, **options)


def test_gos_checksum_database_packages_and_the_installed_command_accept_a_live_log(tmp_path):
    gopath = {"GO111MODULE": "off", "GOPATH": os.environ.get("GOPATH", "/usr/share/gocode")}
    build = run(
        "go", "build", "-o", program := tmp_path / "check_log", OUTSIDE / "check_log.go", env=os.environ | gopath
    )
    assert build.returncode == 0, build.stderr

    with Site(tmp_path / "site", AIOQ_RATE_LIMIT="1000/10m") as site:

        def get(path, **query):
            return site.http.get(path, params=query).raise_for_status()

        notes, inclusions = [], []
        for number in range(18):
            cert_id = site.report()["certId"]
            if number == 9:
                site.manage("rotate_signing_key").check_returncode()
                site.manage("withdraw_record", cert_id, "--reason", "Wrong name.").check_returncode()
            notes.append(get("/api/log/checkpoint").text)
            for leaf in get("/api/log/entries").json()["entries"]:
                proof = get("/api/log/proof/inclusion", id=leaf["id"], kind=leaf["kind"]).json()
                inclusions.append(proof | {"leaf": jcs(leaf).decode()})
        consistencies = []
        for old, new in combinations_with_replacement(notes, 2):
            sizes = {"from": old.split("\n")[1], "to": new.split("\n")[1]}
            consistencies.append({"old": old, "new": new} | get("/api/log/proof/consistency", **sizes).json())
        keys = read_key_document(get(KEY_DOCUMENT_PATH).json()).values()
        aioq = Path(sys.executable).with_name("aioq")
        assert run(aioq, "verify", f"{site.url}/registry/{cert_id}").returncode == 0
        assert run(aioq, "audit", "--server", site.url).returncode == 0

    evidence = {
        "origin": notes[0].split("\n")[0],
        "keys": [base64.b64encode(key.raw).decode() for key in keys],
        "inclusions": inclusions,
        "consistencies": consistencies,
    }
    accepted = run(program, text=json.dumps(evidence))
    assert (accepted.stdout, len(keys)) == ("198 171\n", 2), accepted.stderr
    for changes in (
        {"keys": evidence["keys"][:1]},
        {"inclusions": [inclusions[-1] | {"index": 0}]},
        {"consistencies": [consistencies[5] | {"old": notes[1]}]},
    ):
        assert "panic" in run(program, text=json.dumps(evidence | changes)).stderr


def test_javascript_written_from_the_docs_verifies_a_report_with_awkward_values(demo):
    report = demo.submit(demo.start(modelName="한국어 모델 𝟙"), conditions={"temperature": 0.00002}).json()[
        "scoreReport"
    ]
    retire_items(["secret-000", "secret-001"], "Leaked.", "test")
    with registry_actions.later(hours=26):
        evidence = {
            "keys": demo.get(KEY_DOCUMENT_PATH),
            "bundle": demo.get(f"/api/certifications/{report['certId']}/bundle.json"),
            "commitment": demo.get("/content/bench-items/eu-ai-act.gateb-commitment.json", epoch=1),
            "retired": demo.get("/content/bench-items/eu-ai-act.gateb-retired.json"),
            "bank": demo.get("/content/standards-packs/item-banks/eu-ai-act.public.json", epoch=1),
        }
    text = json.dumps(evidence)
    accepted = run("node", OUTSIDE / "verify.mjs", text=text)
    assert accepted.returncode == 0, accepted.stderr
    result = json.loads(accepted.stdout)
    assert result["variants"] == 2
    for spelling in ('"score":1,', '"temperature":0.00002}', '"modelName":"한국어 모델 𝟙"'):
        assert spelling in result["message"]
    for old, new, complaint in (("2e-05", "3e-05", "bad signature"), ('"index": 1', '"index": 0', "bad proof")):
        assert (
            f"[ERR_ASSERTION]: {complaint}" in run("node", OUTSIDE / "verify.mjs", text=text.replace(old, new)).stderr
        )
