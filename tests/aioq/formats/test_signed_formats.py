import base64
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from aioq.errors import Invalid
from aioq.formats.canonical import jcs_sha256
from aioq.formats.checkpoint import Checkpoint, open_checkpoint, sign_checkpoint
from aioq.formats.commitment import item_hash
from aioq.formats.signatures import PublicKey, Signer, read_key_document
from tests.support import banks

SIGNER, OTHER = (Signer(Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32)) for n in (1, 2))
KEYS = {SIGNER.public.kid: SIGNER.public}
CHECKPOINT = Checkpoint("registry.test/log", 12, bytes(range(32)))
NOTE = sign_checkpoint(CHECKPOINT, SIGNER)


def test_a_checkpoint_opens_with_a_witnesss_signature_beside_the_logs():
    assert open_checkpoint(NOTE + "— witness.test AAAAAAAA\n", KEYS) == CHECKPOINT


@pytest.mark.parametrize(
    "note",
    [NOTE.replace("\n12\n", "\n13\n"), NOTE.replace("AAEC", "BAEC"), sign_checkpoint(CHECKPOINT, OTHER), NOTE[:-1], ""],
    ids=["size", "root", "signer", "cut", "empty"],
)
def test_a_changed_checkpoint_is_refused(note):
    with pytest.raises(Invalid):
        open_checkpoint(note, KEYS)


@pytest.mark.parametrize("changes", [{"size": -1}, {"size": "012"}, {"size": "1_2"}, {"root": b"short"}])
def test_a_signed_checkpoint_in_another_spelling_is_refused(changes):
    with pytest.raises(Invalid, match="not a signed note"):
        open_checkpoint(sign_checkpoint(CHECKPOINT._replace(**changes), SIGNER), KEYS)


def test_a_known_keys_failing_signature_fails_a_checkpoint_that_also_has_a_good_one():
    failing = sign_checkpoint(CHECKPOINT._replace(size=13), OTHER).splitlines()[-1] + "\n"
    assert open_checkpoint(NOTE + failing, KEYS) == CHECKPOINT
    for note in (NOTE + failing, NOTE.replace("\n\n", "\n\n" + failing)):
        with pytest.raises(Invalid, match="does not hold"):
            open_checkpoint(note, KEYS | {OTHER.public.kid: OTHER.public})


def test_an_imported_key_signs_no_checkpoint():
    with pytest.raises(Invalid, match="No trusted key"):
        open_checkpoint(NOTE, {"old": PublicKey("old", SIGNER.public.raw, legacy_only=True)})


def test_a_signature_has_one_spelling():
    signature = SIGNER.signature_fields(b"message")["signature"]
    assert SIGNER.public.verifies(signature, b"message")
    for other in (signature + "==", f" {signature}", base64.b64encode(SIGNER.sign(b"message")).decode(), None):
        assert not SIGNER.public.verifies(other, b"message")


def test_one_id_cannot_name_two_keys():
    with pytest.raises(Invalid, match="Two different keys"):
        read_key_document({"keys": [SIGNER.public.jwk(), OTHER.public.jwk() | {"kid": SIGNER.public.kid}]})


@pytest.mark.parametrize("field", ["id", "scenario", "question", "options", "expected", "article", "salt", "weight"])
def test_an_items_hash_pins_each_committed_field(field):
    item = banks.variant("v", choice=True, salt="ab" * 16)
    assert item_hash(item | {field: "other"}) != item_hash(item) == item_hash(item | {"exposureCount": 3})


def test_aios_retired_items_hash_to_their_commitment(standards):
    folder = standards / "item-banks"
    retired = json.loads((folder / "eu-ai-act.gateb-retired.json").read_bytes())["items"]
    committed = json.loads((folder / "eu-ai-act.gateb-commitment.epoch1.json").read_bytes())["hashes"]
    assert sum({"id": item["id"], "sha256": item_hash(item)} in committed for item in retired) == len(retired) == 32


def test_aios_snapshots_are_the_hashes_of_their_lists(standards):
    commitments = [json.loads(path.read_bytes()) for path in standards.glob("item-banks/*commitment*.json")]
    assert commitments
    assert [jcs_sha256(each["hashes"]) for each in commitments] == [each["snapshotSha256"] for each in commitments]
