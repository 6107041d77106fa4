"""What a web node of compose.yaml is started with."""

import os
import subprocess

import pytest
import yaml

from tests.support.clients import ROOT, clean_environment


@pytest.mark.parametrize(
    ("url", "given", "proxies"),
    [
        ("http://127.0.0.1:8080", "", "1"),
        ("http://registry.example.org", "2", "2"),
        ("https://registry.example.org", "2", "2"),
        # `serve` refuses to start without a number.
        ("https://registry.example.org", "", ""),
    ],
)
def test_the_number_of_proxies_is_assumed_only_for_plain_http(tmp_path, url, given, proxies):
    web = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["web1"]
    (program := tmp_path / "aioq-site").write_text('#!/bin/sh\necho "$1 $AIOQ_TRUSTED_PROXIES"')
    program.chmod(0o700)
    environment = clean_environment(
        PATH=f"{tmp_path}:{os.environ['PATH']}", AIOQ_PUBLIC_URL=url, AIOQ_TRUSTED_PROXIES=given
    )
    # Compose fills in this value as a shell does, and turns $$ into $.
    fill = f'AIOQ_TRUSTED_PROXIES={web["environment"]["AIOQ_TRUSTED_PROXIES"]} exec "$@"'
    line = ["sh", "-c", fill, "sh", *(word.replace("$$", "$") for word in web["command"])]
    assert subprocess.check_output(line, env=environment, text=True) == f"serve {proxies}\n"
