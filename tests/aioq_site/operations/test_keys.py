"""Where a node's secrets come from, and how they are replaced."""

import shutil

import pytest
from django.core.management import CommandError

from aioq_site.operations.node import prepare_node
from registry.log.keyring import HeldKey, held_signers
from tests.support.clients import command


def signs_with(api):
    return api.get("/readyz")["signingKeyId"]


def test_create_secrets_makes_private_files_once(tmp_path):
    command("create_secrets", folder := tmp_path / "secrets")
    made = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert "AIOQ_SIGNING_KEYS_DIR=" in command("create_secrets", folder)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == made
    assert [path.stat().st_mode & 0o777 for path in made] == [0o600] * 2


def test_given_keys_rotate_only_to_one_that_was_added(api, settings):
    settings.AIOQ_SIGNING_KEYS_ARE_GIVEN, first = True, signs_with(api)
    with pytest.raises(CommandError, match="add it to every node first"):
        command("rotate_signing_key")
    settings.AIOQ_SIGNING_KEYS = (key := HeldKey()).pem.decode().replace("\n", "\\n")
    assert signs_with(api) == first
    command("rotate_signing_key")
    assert signs_with(api) == key.public.kid


def test_rotation_does_not_guess_between_unused_keys(api, settings):
    for _ in range(2):
        HeldKey().save(settings.AIOQ_SIGNING_KEYS_DIR)
    with pytest.raises(CommandError, match="several unused keys"):
        command("rotate_signing_key")


def test_a_lost_key_is_replaced_only_when_staff_say_so(demo, settings):
    old, paper = demo.report(), demo.start()
    shutil.rmtree(settings.AIOQ_SIGNING_KEYS_DIR)
    assert "does not hold the current signing key" in prepare_node()[0]
    assert (held_signers(), demo.submit(paper).status_code) == ({}, 503)
    command("rotate_signing_key")
    assert demo.submit(paper).json()["scoreReport"]["signatureKeyId"] != old["signatureKeyId"]
    assert demo.get(f"/api/certifications/{old['certId']}")["verification"]["signatureValid"]


def test_a_half_copied_key_does_not_stop_signing(api, settings, caplog):
    kid = signs_with(api)
    (settings.AIOQ_SIGNING_KEYS_DIR / "a-next.pem").write_bytes(HeldKey().pem[:60])
    assert signs_with(api) == kid
    assert "a-next.pem" in caplog.text


def test_a_node_is_told_that_its_secret_key_is_not_its_peers(api, settings):
    def told(secret_key, given=False):
        settings.SECRET_KEY, settings.AIOQ_SECRET_KEY_IS_GIVEN = secret_key, given
        return any("same AIOQ_SECRET_KEY" in notice for notice in prepare_node())

    settings.AIOQ_EMBEDDED = False
    assert [told("first"), told("own"), told("own"), told("first")] == [False, True, True, False]
    assert [told("changed", given=True), told("changed", given=True)] == [True, False]
