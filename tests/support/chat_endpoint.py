"""An OpenAI-compatible chat endpoint on loopback that answers after a fixed delay.

python -m tests.support.chat_endpoint PORT DELAY
"""

import json
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

RECORD = "V:Ach<Cor | E:Ane<Gui | S:Ind<Gov"


def completion(content: Any, finish_reason: str | None = "stop", **message: Any) -> dict[str, Any]:
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    return {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 0,
        "model": "fixed",
        "choices": [choice | {"finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def fixed_answer(request: dict[str, Any]) -> str:
    return "b" if "# Options" in str(request["messages"]) else RECORD


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(self.server.delay)
        self.reply(200, json.dumps(completion(fixed_answer(request))).encode())

    def reply(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port: int, delay: float = 0, handler: type[Handler] = Handler) -> None:
        super().__init__(("127.0.0.1", port), handler)
        self.delay = delay


if __name__ == "__main__":
    with Server(int(sys.argv[1]), float(sys.argv[2])) as server, suppress(KeyboardInterrupt):
        server.serve_forever()
