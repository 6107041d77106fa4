"""The product as a newcomer gets it: a fresh clone, a wheel, or a git URL."""

import json
import os
import re
import signal
import subprocess
import sys

import httpx
import pytest

from tests.support.clients import ROOT, Site, clean_environment
from tests.support.services import free_port, wait_until

pytestmark = pytest.mark.tools


def run(*line, **options):
    result = subprocess.run(line, capture_output=True, text=True, env=clean_environment(), **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_serves_outside_the_checkout(tmp_path, source):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs, package = tmp_path / "venv/bin", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    run(programs / "pip", "install", "--no-compile", "--constraint", ROOT / "requirements.txt", package)
    private = ("study", "--bank", "starter", "--baseline", "random", "--json")
    assert json.loads(run(programs / "aioq", *private, cwd=tmp_path))["study"]["arms"][0]["gateB"]["itemCount"] == 96
    with Site(tmp_path / "elsewhere", program=[programs / "aioq-site"]) as site:
        line = [
            "measure",
            "--server",
            site.url,
            "--operator",
            "Lab",
            "--email",
            "lab@example.org",
            "--baseline",
            "random",
        ]
        (report,) = json.loads(run(programs / "aioq", *line, "--yes", "--json", cwd=site.folder))["reports"]
        page = site.http.get(f"/registry/{report['certId']}").raise_for_status().text
        assert site.http.get(re.search(r'href="([^"]+\.css[^"]*)"', page)[1]).status_code == 200
        assert site.http.get("/static/admin/css/base.css").status_code == 200
        assert "Tier 0 측정 가이드" in site.http.get("/ko/certification").text


def test_the_readmes_commands_work_in_a_fresh_clone(tmp_path):
    clone, port = tmp_path / "aioq", free_port()
    run("git", "clone", "--quiet", ROOT, clone)
    serve, *others = re.findall(r"```sh\n(.+?)```", (clone / "README.md").read_text(), re.DOTALL)
    assert serve.startswith("make run")

    def answers():
        try:
            return httpx.get(f"http://127.0.0.1:{port}/readyz").is_success
        except httpx.TransportError:
            return server.poll() is not None

    environment = clean_environment(ARGS=f"--port {port}", MAKEFLAGS="")
    server = subprocess.Popen(serve, shell=True, cwd=clone, env=environment, start_new_session=True)
    try:
        wait_until(answers, "make run", 600)
        output = ""
        for block in others:
            if ".venv/bin/aioq " in block and "--base-url" not in block:
                cert_id = re.search(r"AIO-S0-\w{8}|$", output)[0]
                script = block.replace(":8000", f":{port}").replace("AIO-S0-XXXXXXXX", cert_id)
                output += run("sh", "-ec", script.replace("--baseline", "--yes --baseline"), cwd=clone)
        assert httpx.get(f"http://127.0.0.1:{port}/api/certifications/{cert_id}").json()["verification"][
            "signatureValid"
        ]
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()
