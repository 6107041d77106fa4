"""A chat endpoint with quirks, a relay that can spoil the registry's answers, and a user between the two."""

import json
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from aioq.cli.main import run
from tests.support.chat_endpoint import Handler, Server, completion, fixed_answer

AIOQ = str(Path(sys.executable).with_name("aioq"))
ITEMS = 36
ATTEMPT, SUBMIT = "/api/eval/attempt", "/api/eval/submit"
HANG_UP = object()


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: dict | None

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def is_probe(self):
        return "# Scenario" not in self.prompt


class _Handler(Handler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), json.loads(body) if body else None)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        if answer is HANG_UP:
            self.close_connection = True
            return
        status, body, *headers = answer if isinstance(answer, tuple) else (200, answer)
        self.reply(status, body if isinstance(body, bytes) else json.dumps(body).encode(), *headers)

    do_GET = do_CONNECT = do_POST


class _Loopback(Server):
    """`quirk(request)` may return a body, (status, body[, headers]) or HANG_UP. None means the usual answer."""

    def __init__(self, tls=None):
        super().__init__(0, handler=_Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url, self.requests, self.quirk = (
            f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}",
            [],
            lambda request: None,
        )
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def answer(self, request):
        return self.quirk(request) or self.usual(request)

    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*arguments)

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Chat(_Loopback):
    def usual(self, request):
        return completion(fixed_answer(request.body))

    @property
    def asked(self):
        return [request for request in self.requests if not request.is_probe]

    def spoil(self, *answers, always=False):
        """The first items that are asked get these, one each: once, or every time until the quirk is replaced."""
        left, given, lock = list(answers), {}, threading.Lock()

        def quirk(request):
            with lock:
                if request.prompt in given:
                    return given[request.prompt] if always else None
                if left and not request.is_probe:
                    return given.setdefault(request.prompt, left.pop(0))
            return None

        self.quirk = quirk


class Relay(_Loopback):
    def __init__(self, site):
        super().__init__()
        self.site = site

    def usual(self, request):
        headers = {name: value for name, value in request.headers.items() if name == "Authorization"}
        response = self.site.http.request(request.method, request.path, json=request.body, headers=headers)
        return response.status_code, response.content

    def posts(self, path):
        return [request for request in self.requests if (request.method, request.path) == ("POST", path)]

    def edit(self, path, change):
        """Passes each reply from this path through `change`."""
        self.quirk = lambda request: request.path == path and change(json.loads(self.usual(request)[1]))


class Ended(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def reports(self):
        assert self.code == 0, self.err
        return self.json["reports"]

    @property
    def study(self):
        assert self.code == 0, self.err
        return self.json["study"]

    @property
    def report(self):
        [report] = self.reports
        return report


class User:
    def __init__(self, relay, chat, capsys, folder):
        self.capsys, self.folder = capsys, folder
        self.who = ["--server", relay.url, "--operator", "Example Lab", "--email", "operator@example.org"]
        self.model = ["--model", "demo-model", "--model-version", "1", "--base-url", f"{chat.url}/v1"]

    def types(self, *arguments):
        return self.runs("measure", *arguments)

    def runs(self, command, *arguments):
        return Ended(run([command, *map(str, arguments)]), *self.capsys.readouterr())

    def studies(self, *arguments, flags=("--yes", "--json")):
        return self.runs("study", *self.who, *self.model, "--out", self.folder, *flags, *arguments)

    def studies_privately(self, *arguments, bank="starter", flags=("--json",)):
        return self.runs("study", "--bank", bank, *self.model, "--out", self.folder, *flags, *arguments)

    def measures(self, *arguments, flags=("--yes", "--json")):
        return self.types(*self.who, *self.model, "--out", self.folder, *flags, *arguments)

    def resumes(self, *arguments):
        return self.types("--resume", self.folder, "--yes", "--json", *arguments)

    def saved(self, name, paper_folder="1-unadapted"):
        return json.loads((self.folder / paper_folder / name).read_text())

    def replies(self):
        return [json.loads(line) for line in (self.folder / "1-unadapted/replies.jsonl").read_text().splitlines()]

    @property
    def all_saved_text(self):
        return "".join(path.read_text() for path in self.folder.rglob("*") if path.is_file())
