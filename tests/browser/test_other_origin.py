"""A page of another origin measures through the API."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from itembank import starter
from tests.support.clients import IDENTITY, command

MEASURE = """async ([site, who]) => {
  const post = (path, body, options) => fetch(site + path, {
    method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(body), ...options});
  const json = async (path, body) => (await post(path, body)).json();
  const answers = [{itemId: "none", response: null}];
  const paper = await json("/api/eval/attempt", who);
  const report = await json("/api/eval/submit", {attemptId: paper.attemptId, answers});
  const {operator, ...model} = who;
  const started = await json("/api/eval/study", {operator, arms: [model]});
  const study = await json("/api/eval/study/submit", {attemptId: started.attemptId, arms: [{answers}]});
  const address = `${site}/api/certifications/${report.scoreReport.certId}`;
  const tag = (await fetch(address)).headers.get("ETag");
  return [
    report.scoreReport.documentType,
    study.study.documentType,
    (await fetch(address, {headers: {"If-None-Match": tag}})).status,
    (await post("/api/eval/attempt", who, {headers: {Authorization: "Bearer aio_t_wrong"}})).status,
    await post("/api/eval/attempt", who, {credentials: "include"}).then(() => "read", () => "blocked"),
  ];
}"""


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


@pytest.fixture
def other_origin():
    with HTTPServer(("127.0.0.1", 0), BlankPage) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_page_elsewhere_can_measure_but_not_with_cookies(other_origin, page, live_server):
    command("import_bank", starter.FOLDER, "--publish")
    page.goto(other_origin)
    assert page.evaluate(MEASURE, [live_server.url, IDENTITY]) == ["score-report", "study", 304, 401, "blocked"]
