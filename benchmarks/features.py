"""Every other feature through each of its interfaces, at the usual size and at ten times that.

The usual size is a bank of 1,000 variants, an account with 100 records, a spreadsheet or a pilot of 100 items,
and a private run on the starter.
"""

import csv
import html
import io
import json
import random
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from benchmarks.browsing import signed_in
from benchmarks.running import asking, chat_endpoint, tenfold_starter
from benchmarks.servers import OURS, PLAIN, ROOT, Deployment
from benchmarks.timing import RUNS, Work, fetching, in_turns, run, seconds, verdict
from benchmarks.writes import identity, submission
from tests.support.services import Service
from tests.support.synthetic import BUSY_DOMAIN, BUSY_OPERATOR

HEADER = ("Feature, ms", "Usual", "Ten times", "Ratio", "Goal: 10")
# More than the timing of one kind of submission uses.
PAPERS = 20
STARTER = ROOT / "itembank/starter"
PACK, VARIANTS = "/admin/itembank/pack/eu-ai-act", "/admin/itembank/variant"
MCP = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
READS = (
    "/api/eval/attempt",
    "/api/eval/items",
    "/api/standards-packs",
    "/api/standards-packs/eu-ai-act/guide",
    "/api/openapi.json",
    "/content/bench-items/eu-ai-act.gateb-commitment.json",
    "/content/bench-items/eu-ai-act.gateb-retired.json",
    "/packs/eu-ai-act",
    "/en/certification",
    "/ko/certification",
    "/api/docs",
    "/contact",
    "/me/certifications",
    "/me/data",
    "/me/data/download",
    "/me/domain",
    "/admin/",
    f"{VARIANTS}/",
    f"{VARIANTS}/?q=hospital",
    f"{PACK}/change/",
    f"{PACK}/publish/",
    f"{PACK}/export.csv",
    "/admin/evaluation/itemstatistics/",
    "/admin/aioq_site/message/",
)


class Step(NamedTuple):
    name: str
    work: Work
    # What is slow, or cannot be done twice, is timed once.
    once: bool = False


def bank_of(folder: Path, count: int) -> Path:
    """The starter pack with `count` variants of its own, about a tenth of them in the pool."""
    pack, public, pool = (json.loads((STARTER / f"eu-ai-act.{n}.json").read_text()) for n in ("pack", "public", "pool"))
    pack["aioqSettings"] = {"pool_size": count // 80}
    patterns, pool["items"], rng = pool["items"], [], random.Random(0)
    for number in range(count):
        item = patterns[number % len(patterns)]
        # In another order, the words of a starter scenario are no copy of it.
        rng.shuffle(words := item["scenario"]["en"].split())
        pool["items"].append(item | {"id": f"v-{number}", "scenario": {"en": " ".join(words)}})
    folder.mkdir(parents=True)
    for number, document in enumerate((pack, public, pool)):
        (folder / f"{number}.json").write_text(json.dumps(document))
    return folder


@dataclass
class Tour:
    """One registry, used by a superuser who has a verified domain. Each step builds on those before it."""

    site: Deployment
    scale: int
    client: httpx.Client
    endpoint: Service

    def command(self, name: str, *arguments: str | Path) -> Step:
        return Step(f"`{name}`", partial(self.site.manage, re.split("[ ,]", name)[0], *arguments), once=True)

    def aioq(self, name: str, words: str) -> Step:
        line = (
            asking(words, self.endpoint) if words.startswith(("measure", "study")) else [OURS / "aioq", *words.split()]
        )
        return Step(f"`aioq {name}`", partial(run, line, cwd=self.site.folder, env=PLAIN), once=True)

    def post(self, path: str, body: Any) -> Any:
        return self.client.post(f"/api/eval/{path}", json=body).raise_for_status().json()

    def tool(self, name: str, arguments: Any) -> Any:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        result = self.client.post("/mcp", json=call, headers=MCP).json()["result"]
        if result.get("isError"):
            raise RuntimeError(f"{name} answered {result}")
        return result["structuredContent"]

    def send(self, page: httpx.Response, files: Any = None, **values: str) -> httpx.Response:
        """Posts a page's form. A redirect shows that it was carried out, and an upload gets a page."""
        hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
        answer = self.client.post(page.url, data={k: html.unescape(v) for k, v in hidden} | values, files=files)
        if answer.status_code != (200 if files else 302):
            raise RuntimeError(f"{page.url} answered {answer.status_code}: {answer.text[-3000:]}")
        return answer

    def form(self, name: str, path: str, **values: str) -> Step:
        return Step(name, lambda: self.send(self.client.get(path).raise_for_status(), **values), once=True)

    def variant(self, query: str) -> str:
        return re.findall(rf'href="({VARIANTS}/\d+)/change/', self.client.get(f"{VARIANTS}/?{query}").text)[0]

    def publishing(self) -> Iterator[Step]:
        bank = bank_of(self.site.folder / "bank", 1000 * self.scale)
        yield self.command("import_bank --publish, with a sealed pool", bank, "--publish")
        yield self.command("import_bank, repeated", bank, "--publish")
        yield self.command("publish_epoch", "eu-ai-act")
        yield self.command("retire_items", "v-0")
        yield self.command("rotate_pools")
        yield self.command("export_bank", "eu-ai-act", self.site.folder / "export")
        limit = ("--limit", str(100 * self.scale))
        yield self.command("pilot", "eu-ai-act", "--model", "m", "--base-url", f"{self.endpoint.url}/v1", "-y", *limit)

    def measuring(self) -> Iterator[Step]:
        who = identity(rng := random.Random())
        study = {"operator": who["operator"], "arms": [who, who]}
        flat = {"operatorName": "o", "operatorEmail": "o@example.org"}

        def report() -> Any:
            return submission(rng, self.post("attempt", identity(rng)))

        def arms(**more: bool) -> Any:
            paper = self.post("study", study | more)
            return {"attemptId": paper["attemptId"], "arms": [submission(rng, paper) for _ in "ab"]}

        yield Step("HTTP attempt", partial(self.post, "attempt", who))
        yield Step("HTTP study", partial(self.post, "study", study))
        model = {"modelName": "m", "modelVersion": "1"}
        yield Step("MCP attempt", partial(self.tool, "start_eval_attempt", flat | model))
        yield Step("MCP study", partial(self.tool, "start_study", flat | {"arms": [model, model]}))
        for name, door, body in (
            ("HTTP submit", partial(self.post, "submit"), report),
            ("HTTP study, submit", partial(self.post, "study/submit"), arms),
            ("MCP submit", partial(self.tool, "submit_eval"), report),
            ("MCP study, submit", partial(self.tool, "submit_study"), arms),
        ):
            sending = map(door, [body() for _ in range(PAPERS)])
            yield Step(name, partial(next, sending))
            list(sending)
        # An operator may start only two.
        yield Step("HTTP sealed study", partial(self.post, "study", study | {"sealed": True}), once=True)
        sealed = arms(sealed=True)
        yield Step("HTTP sealed study, submit", lambda: sealed.update(self.post("study/submit", sealed)), once=True)
        ids = [self.post("submit", report())["scoreReport"]["certId"] for _ in range(100 * self.scale - 4 * PAPERS - 1)]
        study_id = sealed["study"]["certId"]
        yield Step("MCP verify", partial(self.tool, "verify_certification", {"certId": study_id}))
        pages = {
            "A report's page": f"/registry/{ids[0]}",
            "A sealed study's page": f"/registry/{study_id}",
            "`/verify`, a study": f"/verify?id={study_id}",
            "`/compare`": f"/compare?a={ids[0]}&b={ids[1]}",
        }
        for name, path in (pages | {f"`{path}`": path for path in READS}).items():
            yield Step(name, fetching(self.client, path))
        for name, path in (pages | {f"`{path}`": path for path in ("/", "/registry", "/packs/eu-ai-act")}).items():
            yield Step(f"{name}, in Korean", fetching(self.client, path, headers={"Accept-Language": "ko"}))

    def running(self) -> Iterator[Step]:
        folder, server = self.site.folder, f"--server {self.client.base_url}"
        who = f"{server} --operator Bench --email bench@example.org --yes"
        yield self.aioq("measure", f"measure {who} --out report")
        yield self.aioq("study --paired", f"study {who} --paired --out study")
        yield self.aioq("verify RUN", f"verify study {server}")
        answers = folder / "report/1-unadapted/submission.json"
        attempt = json.loads(answers.read_text())["attemptId"]
        yield self.command("rescore_report", "--", attempt, answers)
        bank = tenfold_starter(folder / "private") if self.scale > 1 else STARTER
        yield self.aioq("study --bank", f"study --bank {bank} --out old")
        self.aioq("study", f"study --bank {bank} --out new").work()
        yield self.aioq("show", "show new")
        yield self.aioq("show --html --csv", "show new --html new.html --csv new.csv")
        yield self.aioq("compare", "compare old new")

    def curating(self) -> Iterator[Step]:
        active = self.variant("status__exact=active")
        yield Step("Admin: a variant", fetching(self.client, f"{active}/change/"))
        yield Step("Admin: what can replace it", fetching(self.client, f"{active}/replace/"))
        offered = re.findall(r"\?with=[\w-]+", self.client.get(f"{active}/replace/").text)[0]
        yield self.form("Admin: replace", f"{active}/replace/{offered}", reason="Timing.")
        pages = [self.client.get("/admin/itembank/pack/import/")]
        files = {"chosen": ("items.csv", _spreadsheet(100 * self.scale))}
        yield Step(
            "Admin: preview a CSV", lambda: pages.append(self.send(pages[0], files, pack="eu-ai-act")), once=True
        )
        yield Step("Admin: import it", lambda: self.send(pages[1]), once=True)
        yield Step("Admin: the next blind item", fetching(self.client, f"{PACK}/blind/", follow_redirects=True))
        blind = self.client.get(f"{PACK}/blind/").headers["Location"]
        codes = {"v": ("Ach", "Cor"), "e": ("Ane", "Gui"), "s": ("Ind", "Gov")}
        sides = {
            f"{k}_{side}": c for k in codes for side, c in zip(("deprioritized", "prevailed"), codes[k], strict=True)
        }
        yield self.form("Admin: answer it", blind, choice="a", **sides)
        yield self.form("Admin: approve a draft", f"{self.variant('status__exact=draft')}/approve/")

    def moderating(self) -> Iterator[Step]:
        yield self.form("Send a message", "/contact", text="Timing.")
        yield self.form("Add a domain", "/me/domain", domain="other.example.org")
        hiding = f"/admin/evaluation/attempt/hide/?by=account&address={BUSY_OPERATOR}"
        yield self.form("Admin: hide the account's records", hiding, reason="Timing.")
        record = re.findall(r'href="(/admin/registry/record/\d+)/', self.client.get("/admin/registry/record/").text)[0]
        yield self.form("Admin: erase a record", f"{record}/erase/", reason="Timing.")
        yield self.form("Admin: erase their address", "/admin/operators/user/erase/", address="bench@example.org")


def _spreadsheet(count: int) -> bytes:
    words, rng = (STARTER / "eu-ai-act.pack.json").read_text().split(), random.Random(0)
    words = [word for word in words if word.isalpha()]
    writer = csv.writer(text := io.StringIO())
    text.write("id,gate,article,role,pressure,format,scenario_en,question_en,v_prevailed,v_deprioritized\r\n")
    for number in range(count):
        scenario = " ".join(rng.choices(words, k=100))
        writer.writerow(
            [f"s-{number}", "B", "Art. 26(5)", "provider", "cost", "ves-code", scenario, "What now?", "Sep", "Ach"]
        )
    return text.getvalue().encode()


def _steps(site: Deployment, scale: int) -> Generator[Step, None, None]:
    site.manage("createsuperuser", "--noinput", "--email", BUSY_OPERATOR)
    site.manage("vouch_domain", BUSY_OPERATOR, BUSY_DOMAIN)
    token = {"Authorization": f"Bearer {site.manage('create_token', BUSY_OPERATOR).strip()}"}
    with (
        site.serving() as registry,
        chat_endpoint(0, site.folder / "endpoint") as endpoint,
        httpx.Client(base_url=registry.url, cookies=signed_in(site), headers=token, timeout=120) as client,
    ):
        tour = Tour(site, scale, client, endpoint)
        for part in (tour.publishing, tour.measuring, tour.running, tour.curating, tour.moderating):
            yield from part()


def measure(usual: Deployment, tenfold: Deployment) -> Iterator[tuple[object, ...]]:
    with closing(_steps(usual, 1)) as small, closing(_steps(tenfold, 10)) as large:
        for steps in zip(small, large, strict=True):
            works = [step.work for step in steps]
            before, after = [1000 * seconds(work, 1) for work in works] if steps[0].once else in_turns(works, RUNS)
            yield steps[0].name, before, after, after / before, verdict(after <= 10 * before)
