import json
from functools import partial
from typing import NamedTuple

import httpx
import pytest
from django.db import connection

from aioq.cli.main import run
from aioq_common.immutability import drop_triggers
from evaluation.references.revisions import reference_at
from itembank.banks import load_bank


class Wire:
    """Carries the command's requests to this process's site. A test may act before each, or change the answer."""

    def __init__(self, client):
        self.client, self.requests = client, []
        self.before = lambda request: None
        self.after = lambda request, response: response

    def answer(self, request):
        self.requests.append(request)
        self.before(request)
        return self.after(request, self.site(request))

    def site(self, request):
        # The site keeps epochs and revisions in memory, which would hide a change to their rows.
        load_bank.cache_clear()
        reference_at.cache_clear()
        reply = self.client.get(request.url.raw_path.decode())
        return httpx.Response(reply.status_code, content=reply.getvalue())


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def _client(make, mock, transport=None, **options):
    return make(transport=mock, **options)


@pytest.fixture
def wire(client, monkeypatch):
    wire = Wire(client)
    monkeypatch.setattr(httpx, "Client", partial(_client, httpx.Client, httpx.MockTransport(wire.answer)))
    return wire


@pytest.fixture
def aioq(wire, capsys):
    """Runs the command in this process."""

    def call(*arguments):
        capsys.readouterr()
        outcome = Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())
        assert "Traceback" not in outcome.err, outcome.err
        return outcome

    return call


@pytest.fixture
def unprotected(demo):
    """The database as its administrator has it. The triggers come back when the test's transaction is rolled back."""
    connection.check_constraints()
    drop_triggers(connection)
    return demo
