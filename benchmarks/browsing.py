"""Reading a large registry, beside a stock DRF viewset and Datasette on the same rows."""

import base64
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import httpx
import psycopg

from benchmarks.servers import PEERS, PLAIN, Deployment, http_server, stock_drf
from benchmarks.timing import Work, fetching, in_pairs, in_turns, verdict
from tests.support.synthetic import (
    BUSY_DOMAIN,
    BUSY_MODEL,
    BUSY_NAME,
    BUSY_OPERATOR,
    RARE_PACK,
    SEARCHES,
    WORD_SEARCHES,
)

PEER_HEADER = ("Shape", "aioq API", "aioq page", "DRF", "Datasette JSON", "Datasette page", "Goal: 10", "API ahead")
GROWTH_HEADER = ("Page", "Small", "Large", "Ratio", "Goal: 1.5", "Goal: 10 ms")
# Our filter, its value, and the peers' column.
FILTERS = (
    ("pack", "eu-ai-act", "pack"),
    ("pack", RARE_PACK, "pack"),
    ("documentType", "score-report", "document_type"),
    ("documentType", "certificate", "document_type"),
    ("documentType", "study", "document_type"),
    ("status", "current", "status"),
    ("status", "outdated", "status"),
    ("status", "withdrawn", "status"),
    ("trustLevel", "registered", "trust_level"),
)
FLAT = """CREATE TABLE report (id {key} PRIMARY KEY, cert_id text, document_type text, model_name text,
    model_version text, operator_name text, pack text, trust_level text, status text, score real, issued_at text)"""
INDEXES = [f"CREATE INDEX by_{column} ON report ({column}, id)" for column in sorted({f[2] for f in FILTERS})]
ROWS = """SELECT id, cert_id, document_type, coalesce(p -> 'arms' -> 0, p) ->> 'modelName',
    coalesce(p -> 'arms' -> 0, p) ->> 'modelVersion', p -> 'operator' ->> 'name',
    pack_id, trust_level,
    CASE WHEN withdrawal_id IS NOT NULL THEN 'withdrawn' WHEN marked_outdated THEN 'outdated' ELSE 'current' END,
    gate_a / 10000.0, p ->> 'issuedAt' FROM (SELECT *, {json} AS p FROM registry_record {fence}) records"""


def flatten(site: Deployment) -> Path:
    """The peers get a narrow table with an index for each filter, and Datasette a trigram index."""
    path = site.folder / "peers.db"
    if not path.exists():
        (unfinished := path.with_suffix(".part")).unlink(missing_ok=True)
        with closing(sqlite3.connect(unfinished)) as peers, peers:
            peers.execute(FLAT.format(key="integer"))
            if url := site.settings.get("DATABASE_URL"):
                with psycopg.connect(url) as source:
                    rows = ROWS.format(json="payload::jsonb", fence="OFFSET 0")
                    statements = [FLAT.format(key="bigint"), f"INSERT INTO report {rows}", *INDEXES, "ANALYZE report"]
                    source.execute(";".join(statements))
                    copied = source.cursor().stream("SELECT * FROM report")
                    peers.executemany(f"INSERT INTO report VALUES ({','.join('?' * 11)})", copied)
            else:
                peers.execute("ATTACH ? AS ours", [str(site.folder / "aioq.sqlite3")])
                peers.execute(f"INSERT INTO report {ROWS.format(json='payload', fence='')}")
            search = 'report_fts USING fts5(model_name, operator_name, content="report", tokenize="trigram")'
            rebuild = "INSERT INTO report_fts (report_fts) VALUES ('rebuild')"
            peers.executescript(";".join([*INDEXES, f"CREATE VIRTUAL TABLE {search}", rebuild, "ANALYZE main"]))
        unfinished.rename(path)
    return path


def _middle(path: Path) -> tuple[int, str]:
    with closing(sqlite3.connect(path)) as peers:
        return peers.execute(
            "SELECT id, cert_id FROM report LIMIT 1 OFFSET (SELECT count(*) / 2 FROM report)"
        ).fetchone()


def _shapes(middle: int) -> Iterator[tuple[str, dict[str, Any], dict[str, Any], dict[str, Any]]]:
    """A name, and the query for aioq, DRF and Datasette."""
    yield "First page", {}, {}, {}
    cursor = base64.b64encode(f"p={middle}".encode()).decode()
    yield "Middle page", {"cursor": f"b{middle}"}, {"cursor": cursor}, {"id__lt": middle}
    for name, value, column in FILTERS:
        yield f"{name}={value}", {name: value}, {column: value}, {column: value}
    for finds, text in SEARCHES.items():
        # Trigrams cannot find two characters, so there Datasette scans.
        scan = {"_where": f"(model_name LIKE '%{text}%' OR operator_name LIKE '%{text}%')"}
        yield f"Search: {finds}", {"q": text}, {"search": text}, {"_search": text} if len(text) > 2 else scan


def beside_peers(site: Deployment) -> Iterator[tuple[object, ...]]:
    flat = flatten(site)
    limits = "--setting suggest_facets off --setting sql_time_limit_ms 60000 --setting default_page_size 25"
    with ExitStack() as stack:
        client = stack.enter_context(httpx.Client(timeout=120))
        ours = stack.enter_context(site.serving()).url
        drf = stack.enter_context(
            stock_drf(site.folder, site.settings.get("DATABASE_URL", f"sqlite:///{flat}"), 1, 1)
        ).url
        command: list[str | Path] = [PEERS / "datasette", flat, "--port", "{port}", *limits.split()]
        datasette = stack.enter_context(http_server(command, site.folder, PLAIN)).url
        for name, our_query, drf_query, datasette_query in _shapes(_middle(flat)[0]):
            datasette_query |= {"_sort_desc": "id", "_nocount": 1, "_nofacet": 1, "_shape": "objects"}
            urls = [
                f"{ours}/api/certifications/registry?{urlencode(our_query)}",
                f"{ours}/registry?{urlencode(our_query)}",
                f"{drf}/reports?{urlencode(drf_query)}",
                f"{datasette}/peers/report.json?{urlencode(datasette_query)}",
                f"{datasette}/peers/report?{urlencode(datasette_query)}",
            ]
            answers = [client.get(urls[index]).json() for index in (0, 2, 3)]
            found = {
                tuple(row.get("certId") or row["cert_id"] for row in a.get("results", a.get("rows"))) for a in answers
            }
            # The peers' statuses are a copy, and reports go on ageing.
            if len(found) > 1 and name != "status=outdated":
                raise RuntimeError(f"{name}: the three servers gave different rows.")
            api, page, *peers = in_turns([fetching(client, url) for url in urls])
            yield name, api, page, *peers, verdict(max(api, page) < 10), verdict(api < min(peers))


SIGN_IN = f"""
from django.test import Client
client = Client()
client.force_login(User.objects.get(email="{BUSY_OPERATOR}"))
print(client.cookies["sessionid"].value)
"""


def signed_in(site: Deployment) -> dict[str, str]:
    return {"sessionid": site.manage("shell", "-v0", "-c", SIGN_IN).strip()}


def finding_pages(cert_id: str) -> dict[str, str]:
    """The pages that show where a model stands, and the filters that the peers lack."""
    year_ago = date.today() - timedelta(days=365)
    queries: dict[str, dict[str, object]] = {f"Words: {finds}": {"q": text} for finds, text in WORD_SEARCHES.items()}
    queries |= {
        "model": {"model": BUSY_MODEL},
        "operator": {"operator": BUSY_NAME},
        "domain": {"domain": BUSY_DOMAIN},
        "verified=true": {"verified": "true"},
        "verified=false": {"verified": "false"},
        "from and to": {"from": year_ago - timedelta(days=30), "to": year_ago},
        "model and domain": {"model": BUSY_MODEL, "domain": BUSY_DOMAIN},
        "model and operator": {"model": "vicuna-13b", "operator": BUSY_NAME},
        "model and old operators": {"model": BUSY_MODEL, "q": "heritage"},
        "domain and a word that it never meets": {"domain": BUSY_DOMAIN, "q": "institute"},
        "operator and a word that it never meets": {"operator": BUSY_NAME, "q": "institute"},
        "model and a word that it never meets": {"model": BUSY_MODEL, "q": "llama"},
        "model and studies": {"model": BUSY_MODEL, "documentType": "study"},
        "model, verified and pack": {"model": BUSY_MODEL, "verified": "true", "pack": "nist-ai-rmf"},
    }
    return {name: f"/registry?{urlencode(query)}" for name, query in queries.items()} | {
        "An id's tail": f"/api/certifications/registry?q={cert_id[-8:]}",
        "A model with a tenth of the records": f"/models/{BUSY_MODEL}",
        "A pack's results": "/packs/eu-ai-act/results",
        "An operator with a tenth of the records": f"/operators/{BUSY_DOMAIN}",
    }


@contextmanager
def _pages(site: Deployment, limits: dict[str, int]) -> Iterator[dict[str, Work]]:
    """A list has only as many rows as it had on the first site, which `limits` keeps. Rows take most of its time."""
    cert_id = _middle(flatten(site))[1]
    session = signed_in(site)
    public = {
        "Record": f"/api/certifications/{cert_id}",
        "Inclusion proof": f"/api/log/proof/inclusion?id={cert_id}",
        "Report page": f"/registry/{cert_id}",
        "Badge": f"/api/certifications/{cert_id}/badge.svg",
        "Home": "/",
        "Feed": "/registry/feed.atom",
    } | finding_pages(cert_id)
    private = {
        "/me/certifications": "/me/certifications",
        "Admin: records": "/admin/registry/record/",
        "Admin: attempts": "/admin/evaluation/attempt/",
    }
    with (
        site.serving() as ours,
        httpx.Client(base_url=ours.url, timeout=120) as visitor,
        httpx.Client(base_url=ours.url, timeout=120, cookies=session) as staff,
    ):
        busy = {"model": BUSY_MODEL, "domain": BUSY_DOMAIN, "documentType": "score-report"}
        newest = visitor.get("/api/certifications/registry", params=busy).json()["results"][0]
        public["Report page, with many other runs"] = f"/registry/{newest['certId']}"
        studies = visitor.get("/api/certifications/registry", params={"documentType": "study"}).json()["results"]
        public["Study page"] = f"/registry/{studies[0]['certId']}"
        for name, path in public.items():
            if path.startswith("/registry?"):
                rows = visitor.get(f"/api/certifications{path}").json()["results"]
                public[name] += f"&limit={limits.setdefault(name, len(rows) or 25)}"
        works = {name: fetching(visitor, path) for name, path in public.items()}
        for path in ("/", "/registry", f"/models/{BUSY_MODEL}"):
            works[f"`{path}` in Korean"] = fetching(visitor, path, headers={"Accept-Language": "ko"})
        yield works | {name: fetching(staff, path) for name, path in private.items()}


def growth(small: Deployment, large: Deployment) -> Iterator[tuple[object, ...]]:
    limits: dict[str, int] = {}
    with _pages(small, limits) as of_small, _pages(large, limits) as of_large:
        for name, before, after in in_pairs(of_small, of_large):
            quick = None if name.startswith(("/me/", "Admin")) else verdict(after < 10)
            yield name, before, after, after / before, verdict(after <= 1.5 * before), quick
