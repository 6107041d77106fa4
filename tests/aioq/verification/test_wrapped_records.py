"""A true record, served inside a false one, vouches for nothing around it."""

import httpx
import pytest

from registry.models import Record
from registry.withdrawal import withdraw_record
from tests.aioq.verification import registry_actions
from tests.aioq.verification.registry_actions import SERVER


def rewrite(wire, path, change):
    wire.after = lambda request, honest: (
        httpx.Response(200, json=change(honest.json())) if request.url.path.endswith(path) else honest
    )


@pytest.mark.parametrize("hidden", [False, True])
def test_a_line_of_the_export_is_the_record_itself(demo, aioq, wire, hidden):
    cert_id = demo.report()["certId"]
    if hidden:
        withdraw_record(cert_id, "Abuse.", "test", hide=True)
    assert aioq("audit", "--server", SERVER).code == 0
    rewrite(wire, ".jsonl", lambda line: {"certId": "AIO-S0-00000000", "score": 0.99, "record": line})
    assert aioq("audit", "--server", SERVER).code == 2


@pytest.mark.parametrize("command", ["audit", "verify"])
def test_what_is_served_by_id_agrees_with_the_record_in_it(demo, aioq, wire, command):
    cert_id = demo.report()["certId"]
    arguments = [command, *[cert_id] * (command == "verify"), "--server", SERVER]
    assert aioq(*arguments).code == 0
    rewrite(wire, cert_id, lambda body: body | {"scoreReport": {"score": 0.99, "record": body["scoreReport"]}})
    assert aioq(*arguments).code == 2


def test_honest_envelopes_hold(demo, aioq):
    registry_actions.history(demo)
    assert aioq("audit", "--server", SERVER).code == 0
    for cert_id in Record.objects.values_list("cert_id", flat=True):
        assert aioq("verify", cert_id, "--server", SERVER, "--json").json["holds"]
