import json

import httpx
import pytest
from django.utils import timezone

from evaluation.models import ReferenceRevision, Submission
from registry.log.ledger import rotate_signing_key
from registry.models import Record, Withdrawal
from registry.withdrawal import withdraw_record
from tests.aioq.verification import registry_actions
from tests.aioq.verification.registry_actions import SERVER, later, save
from tests.support.clients import LegacyIssuer


def outcomes(outcome):
    return {check["name"]: check["outcome"] for check in outcome.json["checks"]}


def bundle_of(api, record):
    return api.get(f"/api/certifications/{record['certId']}/bundle.json")


@pytest.fixture
def offline(demo, aioq, wire, tmp_path):
    """Verifies a document as a saved file, with the registry's keys unless others are given."""

    def verify(document, *options, keys=None):
        key_file = save(tmp_path / "keys.json", keys) if keys else registry_actions.saved_keys(demo, tmp_path)
        outcome = aioq("verify", save(tmp_path / "saved.json", document), "--keys", key_file, *options)
        assert not wire.requests
        return outcome

    return verify


@pytest.fixture
def online(aioq, tmp_path):
    def verify(target, *options):
        target = target if isinstance(target, str) else save(tmp_path / "saved.json", target)
        return aioq("verify", target, "--server", SERVER, *options)

    return verify


def test_by_id_it_says_who_issued_what_and_what_it_checked(demo, online):
    registry_actions.reference()
    report = demo.report()
    outcome = online(report["certId"].lower(), "--json")
    assert (outcome.code, outcome.json["effectiveStatus"], outcome.json["keysFrom"]) == (0, "current", SERVER)
    assert outcomes(outcome) == dict.fromkeys(["signature", "log", "withdrawal", "band"], "holds")
    text = online(report["certId"]).out
    for fact in (
        "HOLDS",
        "aioq registry",
        "demo-model",
        "Gate A 1, Gate B 1",
        report["referenceBand"]["referenceSha256"],
    ):
        assert fact in text


@pytest.mark.parametrize(
    "path",
    ["/registry/{}", "/registry/{}/?from=feed#top", "/api/certifications/{}", "/api/certifications/{}/bundle.json"],
)
def test_by_address_it_asks_that_registry_alone(demo, aioq, wire, path):
    assert aioq("verify", SERVER + path.format(demo.report()["certId"])).code == 0
    assert {request.url.host for request in wire.requests} == {"registry.test"}


def test_a_record_at_one_address_is_checked_with_the_keys_of_the_server_given(demo, online, wire):
    cert_id = demo.report()["certId"]
    assert online(f"http://mirror.test/registry/{cert_id}").code == 0
    assert [request.url.host for request in wire.requests].count("mirror.test") == 1


def test_every_way_of_saving_a_report_verifies_offline(demo, offline):
    paper = demo.start()
    reply, again = demo.submit(paper).json(), demo.submit(paper).json()
    report = reply["scoreReport"]
    for document in (report, reply, again, {"reports": [report]}, demo.get(f"/api/certifications/{report['certId']}")):
        outcome = offline(document, "--json")
        assert outcome.code == 0
        unchecked = dict.fromkeys(["log", "withdrawal", "band"], "unchecked")
        assert {"copies": "holds"} | outcomes(outcome) == {"signature": "holds", "copies": "holds"} | unchecked
    assert outcomes(offline(bundle_of(demo, report), "--json"))["log"] == "holds"


def test_a_file_verifies_however_it_was_laid_out_and_encoded(demo, aioq, tmp_path):
    bundle = json.loads(json.dumps(bundle_of(demo, demo.report(modelName="한국어 모델"))), parse_int=float)
    text = json.dumps(bundle, indent=4, sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (path := tmp_path / "bundle.json").write_bytes(text.encode(encoding))
        assert aioq("verify", path, "--keys", registry_actions.saved_keys(demo, tmp_path)).code == 0


@pytest.mark.parametrize(
    "changes",
    [{"gateBScore": 0.9876}, {"extra": 0.9876}, {"signature": None}, {"signatureAlg": "none"}, {"score": float("nan")}],
)
def test_a_changed_report_does_not_hold_and_none_of_it_is_shown(demo, offline, changes):
    body = demo.get(f"/api/certifications/{demo.report('b')['certId']}")
    body["scoreReport"] |= changes
    text, document = offline(body), offline(body, "--json")
    assert (text.code, document.code, document.json["record"], document.json["effectiveStatus"]) == (2, 2, None, None)
    assert not any(claim in text.out + document.out for claim in ("0.9876", "demo-model", "aioq registry"))


def test_a_report_stripped_of_its_signature_does_not_hold(demo, offline):
    assert offline({key: value for key, value in demo.report().items() if key != "signature"}).code == 2


def test_a_repeated_key_is_refused(demo, aioq, tmp_path):
    (path := tmp_path / "report.json").write_text('{"score": 0.99, ' + json.dumps(demo.report("b"))[1:])
    outcome = aioq("verify", path, "--keys", registry_actions.saved_keys(demo, tmp_path))
    assert outcome.code == 3
    assert "'score' appears twice" in outcome.err


def test_given_keys_are_the_only_ones_trusted(demo, offline, online, tmp_path):
    report, others = demo.report(), LegacyIssuer().keys
    assert offline(report, keys=others).code == 2
    assert online(report["certId"], "--keys", save(tmp_path / "others.json", others)).code == 2


def test_an_imported_key_vouches_for_no_report(demo, offline):
    report = demo.report()
    keys = {"keys": [key | {"legacyOnly": True} for key in demo.get("/.well-known/aio-cert-key.json")["keys"]]}
    assert "legacy certificates alone" in offline(report, keys=keys).out


def test_a_certificates_unsigned_fields_are_named_and_never_shown(demo, offline):
    padded = registry_actions.certificate() | {
        "gateBScore": 0.9876,
        "issuer": {"name": "A Ministry"},
        "currentUntil": "3000",
    }
    text, document = offline(padded), offline(padded, "--json")
    assert (text.code, document.json["effectiveStatus"]) == (0, "valid")
    assert "Not signed, so ignored: currentUntil, gateBScore, issuer." in text.out
    assert not any(claim in text.out + document.out for claim in ("0.9876", "Ministry"))


@pytest.mark.parametrize(
    ("changes", "status"), [({"expiresAt": "2026-09-01"}, "expired"), ({"status": "revoked"}, "revoked")]
)
def test_a_lapsed_certificate_exits_1(demo, online, changes, status):
    outcome = online(registry_actions.certificate(**changes)["certId"], "--json")
    assert (outcome.code, outcome.json["effectiveStatus"]) == (1, status)


def test_an_outdated_report_exits_1_whatever_the_file_says(demo, offline):
    body = demo.get(f"/api/certifications/{demo.report()['certId']}")
    with later(days=185):
        outcome = offline(body)
    assert outcome.code == 1
    assert "is outdated" in outcome.out


@pytest.mark.parametrize("hide", [False, True])
def test_a_withdrawal_is_seen_online_and_only_repeated_offline(demo, offline, online, hide):
    report = demo.report()
    withdraw_record(report["certId"], "Wrong name.", "test", hide=hide)
    assert offline(report).code == 0
    saved = offline(bundle := bundle_of(demo, report))
    assert saved.code == 1
    assert "marked withdrawn in this file" in saved.out
    for target in (report, report["certId"], bundle):
        outcome = online(target)
        assert outcome.code == 1
        assert "is withdrawn" in outcome.out
        assert "Wrong name." in outcome.out


def test_a_file_that_calls_a_record_hidden_is_not_believed_online(demo, online):
    bundle = bundle_of(demo, report := demo.report())
    sha256 = bundle["inclusion"]["leaf"]["sha256"]
    bundle["record"] = {"certId": report["certId"], "sha256": sha256, "withdrawal": {"hidden": True}}
    assert online(bundle).code == 0


@pytest.mark.parametrize("step", range(1, 6))
def test_a_registry_that_changes_meanwhile_raises_no_alarm(demo, online, wire, step):
    cert_id = demo.report()["certId"]

    def change(request):
        if len(wire.requests) in (step, step + 2):
            withdraw_record(cert_id, "Wrong name.", "test", hide=len(wire.requests) > step)
            rotate_signing_key("test")

    wire.before = change
    assert online(cert_id).code == (1 if step <= 3 else 0)


def test_a_bundle_holds_only_with_its_own_proof(demo, offline):
    bundle, other = bundle_of(demo, demo.report()), bundle_of(demo, demo.report())["inclusion"]
    proof = bundle["inclusion"]
    for changes in (
        other,
        {"index": 0},
        {"index": True},
        {"hashes": []},
        {"checkpoint": other["checkpoint"]},
        {"checkpoint": proof["checkpoint"].replace("\n2\n", "\n3\n")},
        {"leaf": proof["leaf"] | {"loggedAt": "2020-01-01T00:00:00.000Z"}},
    ):
        outcome = offline(bundle | {"inclusion": proof | changes}, "--json")
        assert (outcome.code, outcomes(outcome)["log"]) == (2, "fails")


def test_a_saved_bundle_exposes_a_rewritten_log(unprotected, online):
    erased = unprotected.report()["certId"]
    bundle = bundle_of(unprotected, unprotected.report())
    unprotected.report()
    assert outcomes(online(bundle, "--json"))["history"] == "holds"
    registry_actions.erase(erased)
    outcome = online(bundle, "--json")
    assert (outcome.code, outcomes(outcome)["history"]) == (2, "fails")


def test_a_record_that_was_signed_again_is_not_the_logged_one(unprotected, online):
    report = unprotected.report("b")
    registry_actions.alter(report["certId"], sign=True, gateBScore=0.99)
    assert outcomes(online(report["certId"], "--json"))["log"] == "fails"
    assert outcomes(online(report, "--json"))["registry"] == "fails"


def test_a_dropped_record_does_not_hold(unprotected, online):
    report = unprotected.report()
    Submission.objects.all().delete()
    Record.objects.all().delete()
    assert (online(report["certId"]).code, online(report).code) == (2, 2)
    registry_actions.erase(report["certId"])
    assert (online(report["certId"]).code, online(report).code) == (3, 2)


def test_a_withdrawal_that_the_log_does_not_bear_out_does_not_hold(unprotected, online):
    cert_id = unprotected.report()["certId"]
    quiet = Withdrawal.objects.create(cert_id=cert_id, reason="Low.", hidden=False, withdrawn_at=timezone.now())
    Record.objects.update(withdrawal=quiet)
    assert "no withdrawal was logged" in online(cert_id).out
    Record.objects.update(withdrawal=None)
    withdraw_record(cert_id, "Wrong name.", "test")
    for withdrawal in (None, quiet):
        Record.objects.update(withdrawal=withdrawal)
        assert online(cert_id).code == 2


def test_the_band_is_recomputed_from_the_named_revision(unprotected, online):
    registry_actions.reference()
    report = unprotected.report()
    flattered = online(registry_actions.issue_like(report, referenceBand={"gateA": "within-unadapted-range"}))
    assert flattered.code == 2
    assert "its reference gives above-unadapted-range" in flattered.out
    ReferenceRevision.objects.update(body='{"packs": []}')
    assert outcomes(online(report["certId"], "--json"))["band"] == "fails"


def test_another_genuine_record_under_the_id_does_not_hold(demo, online, wire):
    asked, other = demo.report("b")["certId"], demo.report()["certId"]
    swapped = {f"/api/certifications/{asked}": demo.get(f"/api/certifications/{other}")}
    swapped["/api/log/proof/inclusion"] = demo.get("/api/log/proof/inclusion", id=other)

    def swap(request, response):
        known = response.is_success and request.url.path in swapped
        return httpx.Response(200, json=swapped[request.url.path]) if known else response

    wire.after = swap
    outcome = online(asked)
    assert outcome.code == 2
    assert "a different record under this id" in outcome.out


def test_text_from_a_record_cannot_drive_the_terminal(demo, offline):
    issuer, text = LegacyIssuer(), "\x1b]0;x\x07\x9b2J\r\nHOLDS\u202e[red]"
    signed = issuer.certificate(f"AIO-C0-{text}", modelName=text, operator=text) | {text: 1}
    for document in (signed, signed | {"score": 1}):
        for options in ((), ("--json",)):
            printed = offline(document, *options, keys=issuer.keys).out
            assert printed.replace("\n", "").isprintable()
            assert "\nHOLDS" not in printed
            assert "[red]" in printed.lower()


def test_without_a_verdict_it_exits_3_and_says_what_to_do(demo, aioq, wire, tmp_path):
    report, keys = save(tmp_path / "report.json", demo.report()), registry_actions.saved_keys(demo, tmp_path)
    (big := tmp_path / "big.json").write_bytes(b" " * (17 << 20))
    (page := tmp_path / "page.html").write_text("\n<!doctype html>")
    (empty := tmp_path / "empty.json").touch()
    for arguments, advice in (
        ([page, "--keys", keys], "starts with '<!doctype"),
        ([empty, "--keys", keys], "it is empty"),
        ([report], "--keys FILE"),
        (["AIO-S0-00000000"], "--server URL"),
        ([report, "--server", "registry.test"], "not a registry's address"),
        ([f"{SERVER}/packs"], "not a record's address"),
        ([tmp_path / "none.json", "--keys", keys], "Cannot read"),
        (["7Q2M4X9A", "--server", SERVER], "a whole id"),
        ([tmp_path, "--keys", keys], "holds no signed report"),
        ([big, "--keys", keys], "over 16 MiB"),
        ([keys, "--keys", keys], "no signed record"),
        ([report, "--keys", report], "Not a key document"),
        ([save(tmp_path / "two.json", {"reports": [{}, {}]}), "--keys", keys], "2 reports"),
        ([report, "--unknown"], "No such option"),
        ([], "Missing argument"),
    ):
        outcome = aioq("verify", *arguments)
        assert (outcome.code, outcome.out) == (3, "")
        assert advice in outcome.err
    assert not wire.requests
    unknown = aioq("verify", "AIO-S0-00000000", "--server", SERVER, "--json")
    assert (unknown.code, unknown.json["error"]) == (3, "not_found")


@pytest.mark.parametrize("site", ["https://other.example", f"{SERVER}.other.example", f"{SERVER}/operators/x?"])
@pytest.mark.parametrize("name", ["url", "keyUrl"])
def test_a_reply_that_points_to_another_site_does_not_hold(demo, offline, online, site, name):
    reply = demo.submit(demo.start()).json()
    assert offline(reply).code == 0
    holder = reply if name == "url" else reply["verification"]
    holder[name] = holder[name].replace(reply["scoreReport"]["issuer"]["url"], site)
    for outcome in (offline(reply, "--json"), online(reply, "--json")):
        assert (outcome.code, outcomes(outcome)["copies"]) == (2, "fails")


def test_a_reply_from_a_registry_that_has_moved_holds_at_the_address_that_is_trusted(demo, online, settings):
    settings.AIOQ_PUBLIC_URL = "https://earlier.example"
    before = demo.submit(paper := demo.start()).json()
    settings.AIOQ_PUBLIC_URL = SERVER
    after = demo.submit(paper).json()["result"]
    assert (online(before).code, online(after).code) == (0, 0)
