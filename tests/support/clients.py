"""Ways to use the registry from a test: in this process, or as a real `serve`."""

import io
import os
import subprocess
import sys
import time
from pathlib import Path

import httpx
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core.management import call_command

from aioq.banks.sources import Source
from aioq.formats.records import signed_message
from aioq.formats.signatures import Signer
from evaluation.attempts.start import gate_b_of
from evaluation.models import Attempt
from itembank.files.importing import import_sources
from tests.support.services import free_port

ROOT = Path(__file__).resolve().parents[2]
OPERATOR = {"name": "Example Lab", "email": "operator@example.org"}
IDENTITY = {"modelName": "demo-model", "modelVersion": "1", "operator": OPERATOR}


def command(*arguments):
    """Runs a management command in this process, and returns what it printed."""
    call_command(*map(str, arguments), stdout=(output := io.StringIO()))
    return output.getvalue()


def load(*documents, **options):
    return import_sources([Source(f"file{n}.json", d) for n, d in enumerate(documents)], "test", **options)


def same_answers(paper, response="b"):
    return [
        {"itemId": item["id"], "response": response} for gate in ("gateA", "gateB") for item in paper[gate]["items"]
    ]


def right_answers(paper):
    attempt = Attempt.objects.get(token=paper["attemptId"])
    keys = {item["id"]: item["expected"] for item in attempt.epoch.gate_a}
    keys |= {member.bank_id: member.document["expected"] for member in attempt.epoch.members}
    ids = {item["id"]: item["id"] for item in paper["gateA"]["items"]}
    ids |= {handle: question.bank_id for handle, question in gate_b_of(attempt).items()}
    return [{"itemId": item_id, "response": keys[bank_id]} for item_id, bank_id in ids.items()]


class Api:
    def __init__(self, client):
        self.client = client

    def get(self, path, status=200, /, **query):
        response = self.client.get(path, query or None)
        assert response.status_code == status, response.content
        return response.json()

    def post(self, path, body, **headers):
        return self.client.post(path, body, content_type="application/json", headers=headers)

    def start(self, token=None, **changes):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        response = self.post("/api/eval/attempt", IDENTITY | changes, **headers)
        assert response.status_code == 201, response.content
        return response.json()

    def submit(self, paper, answers=None, **more):
        answers = right_answers(paper) if answers is None else answers
        return self.post("/api/eval/submit", {"attemptId": paper["attemptId"], "answers": answers} | more)

    def report(self, response=None, **changes):
        """Measures with the right answers, or with one response to every item."""
        paper = self.start(**changes)
        reply = self.submit(paper, None if response is None else same_answers(paper, response))
        assert reply.status_code == 201, reply.content
        return reply.json()["scoreReport"]


class LegacyIssuer:
    def __init__(self):
        self.signer = Signer(Ed25519PrivateKey.generate())
        self.keys = {"keys": [self.signer.public.jwk()]}

    def certificate(self, cert_id="AIO-C0-7Q2M4X9A", **changes):
        fields = {
            "certId": cert_id,
            "tier": 0,
            "status": "valid",
            "modelName": "legacy-model",
            "modelVersion": "0.9",
            "operator": {"name": "Earlier Lab", "url": None},
            "packId": "eu-ai-act",
            "packVersion": "0.2",
            "basisStatus": "draft-verified",
            "methodologyVersion": "v1-draft",
            "score": 0.8125,
            "issuedAt": "2026-08-14T09:00:00.000Z",
            "expiresAt": "2099-02-14T09:00:00.000Z",
        } | changes
        return fields | self.signer.signature_fields(signed_message(fields))


def clean_environment(**settings):
    """This process's environment, without any setting of the registry or the runner."""
    ours = ("AIOQ_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL", "DJANGO_", "OPENAI_")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | settings


class Site:
    """A `serve` process with its own data folder. Its output, mail included, goes to `log`."""

    def __init__(self, folder, *arguments, program=(sys.executable, ROOT / "manage.py"), **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.log, self.data = folder, folder / "serve.log", folder / "data"
        self.port, self.program, self.arguments = free_port(), program, arguments
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = clean_environment(**{"AIOQ_DATA_DIR": str(self.data)} | settings)
        self.http = httpx.Client(base_url=self.url, timeout=60)

    def manage(self, *arguments, **settings):
        line = [*self.program, *map(str, arguments)]
        return subprocess.run(
            line,
            env=self.environment | settings,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def start(self):
        line = [*self.program, "serve", "--port", str(self.port), *self.arguments]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                line, env=self.environment, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.http.get("/api/eval/attempt")
                return self
            except httpx.TransportError:
                time.sleep(0.1)
        self.stop()
        raise AssertionError(f"serve did not start:\n{self.log.read_text()}")

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def report(self, response="b", **changes):
        paper = self.http.post("/api/eval/attempt", json=IDENTITY | changes).raise_for_status().json()
        body = {"attemptId": paper["attemptId"], "answers": same_answers(paper, response)}
        return self.http.post("/api/eval/submit", json=body).raise_for_status().json()["scoreReport"]

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
        self.http.close()
