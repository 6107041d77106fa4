"""Operators who keep measuring, and remember everything that the registry told them."""

import ipaddress
import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import httpx

from aioq.formats.records import model_of
from tests.faults.cluster import http
from tests.support.clients import IDENTITY, same_answers
from tests.support.services import wait_until
from tests.support.studies import ARMS, START, SUBMIT, study_body

_serial = itertools.count()


def new_client():
    """What a proxy would say of a client with a fresh allowance."""
    return {"X-Forwarded-For": str(ipaddress.ip_address("198.18.0.0") + next(_serial))}


def start(url, study=False):
    # Each attempt has its own version, which is how its reports are told from all others.
    body = IDENTITY | {"modelVersion": f"run-{next(_serial)}"}
    if study:
        return http.post(url + START, json=body | {"arms": [ARMS[0], body]}, headers=new_client())
    return http.post(f"{url}/api/eval/attempt", json=body, headers=new_client())


def submit(url, paper):
    if paper["submitTo"].endswith(SUBMIT):
        return http.post(url + SUBMIT, json=study_body(paper, "a", "b"), headers=new_client())
    body = {"attemptId": paper["attemptId"], "answers": same_answers(paper)}
    return http.post(f"{url}/api/eval/submit", json=body, headers=new_client())


def record_in(result):
    return result.get("study") or result["scoreReport"]


def new_paper(url):
    return start(url).raise_for_status().json()


def new_report(url):
    return submit(url, new_paper(url)).raise_for_status().json()["scoreReport"]


def exported(url):
    return http.get(f"{url}/api/certifications/registry.jsonl", headers=new_client()).raise_for_status().content


class Reply(NamedTuple):
    url: str
    # None if the connection failed.
    status: int | None
    seconds: float


class Traffic:
    def __init__(self):
        self.replies, self.reports, self.unanswered = [], [], []

    @contextmanager
    def flowing(self, *urls, pause=0.02):
        """One operator for each address. Every third paper of each is a study's."""
        stop = threading.Event()
        with ThreadPoolExecutor(len(urls)) as pool:
            operators = [pool.submit(self._operate, url, pause, stop) for url in urls]
            try:
                self.wait_for_reports(1)
                yield self
            finally:
                stop.set()
        for operator in operators:
            operator.result()

    def _operate(self, url, pause, stop):
        as_study = itertools.cycle((True, False, False))
        while not stop.wait(pause):
            if paper := self._call(start, url, next(as_study)):
                if result := self._call(submit, url, paper):
                    self.reports.append(record_in(result))
                else:
                    self.unanswered.append(paper)

    def _call(self, request, url, *arguments):
        began = time.monotonic()
        try:
            response = request(url, *arguments)
        except httpx.TransportError:
            response = None
        self.replies.append(Reply(url, response and response.status_code, time.monotonic() - began))
        if response and response.status_code == 201:
            return response.json()
        if response:
            assert (response.status_code, response.json()["error"]) == (503, "unavailable")
            assert int(response.headers["Retry-After"]) > 0
        time.sleep(0.1)
        return None

    def wait_for_reports(self, more):
        goal = len(self.reports) + more
        wait_until(lambda: len(self.reports) >= goal, "reports")

    def settle(self, url):
        """Submits again what got no answer, and checks the registry against all that it acknowledged."""
        stored = 0
        for paper in self.unanswered:
            reply = submit(url, paper)
            assert reply.status_code in (201, 410), reply.text
            stored += reply.status_code == 410
            self.reports.append(record_in(reply.json().get("result", reply.json())))
        served = [json.loads(line) for line in exported(url).splitlines()]
        by_attempt = {model_of(report)["modelVersion"]: report for report in served}
        assert len(by_attempt) == len(served), "an attempt has two reports"
        assert [report for report in self.reports if by_attempt.get(model_of(report)["modelVersion"]) != report] == []
        studies = sum("arms" in report for report in self.reports)
        return (
            f"{len(self.reports)} records, {studies} of them studies; "
            f"{len(self.unanswered)} submissions cut off, {stored} of them stored"
        )
