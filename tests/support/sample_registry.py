"""A registry with a record in every state, and the address of every public page."""

from datetime import timedelta
from html import unescape
from types import SimpleNamespace

import time_machine
from django.utils import timezone
from django.utils.html import strip_tags

from evaluation.references.building import build_reference
from itembank.publishing.retirement import retire_items
from operators.credentials import create_credential
from operators.models import Credential
from registry.certificates import import_certificates
from registry.withdrawal import withdraw_record
from tests.support import banks
from tests.support.clients import OPERATOR, LegacyIssuer, load
from tests.support.studies import new_study, verified_token

PASSWORD = "correct horse battery"
MARKUP = "<img src=x>"
HIDDEN_NAMES = {"modelName": "unspeakable-model", "modelVersion": "unspeakable-version"}


def words(response):
    """What a page says, as one line."""
    return " ".join(unescape(strip_tags(response.content.decode())).split())


def ago(**time):
    return time_machine.travel(timezone.now() - timedelta(**time))


def certificate(**changes):
    issuer = LegacyIssuer()
    import_certificates([signed := issuer.certificate(**changes)], issuer.keys, "test")
    return signed


def withdrawn(report, **options):
    withdraw_record(report["certId"], "The wrong endpoint was measured.", "test", **options)
    return report


def populate(api, owner):
    """Fills a registry that has the demo pack. Returns the records' ids."""
    load(banks.pack("0.9", notes=[f"`Sep` **first** {MARKUP}"]), publish=True)
    token = create_credential(owner, Credential.Kind.TOKEN, "W" * 80)
    long_names = {"modelName": "W" * 120, "modelVersion": "v" * 80, "operator": OPERATOR | {"name": "O" * 160}}
    with ago(days=200):
        outdated = api.report("b", token=token)
        api.start(token, **long_names)
        retire_items(["secret-000"], "It leaked.", "test", trust_clock=True)
    panel = [api.report(response, modelName=f"panel-{response}")["certId"] for response in "abc"]
    build_reference(banks.PACK, panel, [], "test")
    api.start(token, **long_names)
    api.report("b", token=token, **long_names)
    verified = verified_token("verified@example.org", "verified.example.org")
    for response in "ab":
        api.report(response, token=verified)
    long_arm = {name: long_names[name] for name in ("modelName", "modelVersion")}
    reports = {
        "outdated": outdated,
        "long": api.report(token=token, **long_names),
        "markup": api.report(modelName=MARKUP, modelVersion=MARKUP, operator=OPERATOR | {"name": MARKUP}, token=token),
        "withdrawn": withdrawn(api.report()),
        "hidden": withdrawn(api.report(token=token, **HIDDEN_NAMES), hide=True),
        "legacy": certificate(modelName=MARKUP + "L" * 120, operator={"name": MARKUP, "url": "javascript:alert(1)"}),
        "study": new_study(api, token, arms=[{"modelName": MARKUP, "modelVersion": MARKUP}, long_arm]),
        "blank": api.report("", modelName="Baseline: constant answers", modelVersion="no model"),
        "current": api.report(token=token),
    }
    return SimpleNamespace(**{name: report["certId"] for name, report in reports.items()})


def public_pages(ids):
    return [
        *("/", "/registry", "/registry?limit=2", "/registry?q=nobody", "/registry?status=odd"),
        *(f"/registry/{cert_id}" for cert_id in vars(ids).values()),
        *("/about", "/terms", "/privacy", "/contact/sent"),
        *("/registry?from=2020-01-01&verified=false", f"/registry?pick={ids.long}", "/registry?to=soon"),
        *("/models/demo-model", f"/models/{'W' * 120}", f"/models/{MARKUP}", "/models/nothing"),
        *(f"/packs/{banks.PACK}/results", f"/packs/{banks.PACK}/results?gate=A&verified=true"),
        *("/operators/verified.example.org", "/operators/nobody.example.org"),
        *("/compare", f"/compare?a={ids.long}&b=nothing"),
        *(f"/compare?a={ids.long}&b={other}" for other in (ids.markup, ids.withdrawn, ids.hidden, ids.legacy)),
        f"/compare?a={ids.study}&b={ids.blank}",
        *("/verify", *(f"/verify?id={cert_id}" for cert_id in (ids.long, ids.markup, ids.hidden, "nothing"))),
        f"/packs/{banks.PACK}?version=0.9",
        *("/packs", f"/packs/{banks.PACK}", "/en/certification", "/api/docs", "/registry/nothing", "/nothing"),
    ]
