"""Nothing that the public can fetch gives away a live variant, an attempt or an address."""

import json
import re

import pytest
from django.urls import get_resolver

from evaluation.models import Attempt
from itembank.models import Variant
from tests.support import banks
from tests.support.clients import command, load, same_answers
from tests.support.studies import start_study, submit_study, verified_token

PRIVATE = re.compile(r"^\^?(admin|me|accounts)/|^api/me/|^mcp")


def routes(resolver, prefix=""):
    for pattern in resolver.url_patterns:
        route = prefix + str(pattern.pattern)
        yield from routes(pattern, route) if hasattr(pattern, "url_patterns") else [route]


@pytest.mark.parametrize("kind", ["scoreReport", "study"])
def test_no_public_response_holds_a_secret(api, kind):
    marked = banks.KEY | {"rationale": "KEY-MARK"}
    both_pools = banks.variants() + banks.variants("secret-0-more")
    pool = [v | {"note": "NOTE-MARK"} | ({} if "options" in v else {"expected": marked}) for v in both_pools]
    load(banks.pack(), banks.public(), banks.pool(pool), publish=True)
    token = verified_token("operator@example.org")
    if kind == "study":
        paper, open_paper = (start_study(api, token, contact="desk@example.org", sealed=True) for _ in range(2))
        result = submit_study(api, paper, "V:Hed", None)
    else:
        paper, open_paper = api.start(token, contact="desk@example.org"), api.start()
        result = api.submit(paper, same_answers(paper, "V:Hed")).json()
    cert_id = result[kind]["certId"]
    command("retire_items", "secret-001")

    public, names = {}, {"models": "second-model" if kind == "study" else "demo-model", "operators": "example.org"}
    for route in routes(get_resolver()):
        if not PRIVATE.search(route):
            value = cert_id if re.search("certifications|registry", route) else "eu-ai-act"
            value = names.get(route.partition("/")[0], value)
            query = {"from": 1, "to": 2} if "consistency" in route else dict.fromkeys(("a", "b", "id"), cert_id)
            response = api.client.get("/" + re.sub("<[^>]+>", value, route), query, follow=True)
            assert response.status_code == 200, route
            public[route] = response.getvalue().decode()
    assert len(public) > 30

    variants, attempts = Variant.objects.all(), Attempt.objects.all()
    never = ["KEY-MARK", "NOTE-MARK", "operator@example.org", "desk@example.org", "PRIVATE KEY"]
    never += [variant.salt for variant in variants] + [attempt.seed for attempt in attempts]
    unserved = [attempt.token for attempt in attempts] + [variant.scenario["en"] for variant in variants]
    unserved += [item["id"] for item in paper["gateB"]["items"]]
    for route, text in public.items():
        assert not [secret for secret in never + unserved if secret in text], route
        assert "secret-0" not in text or "commitment" in route, route
    for body in (paper, open_paper, result):
        assert not [secret for secret in [*never, "secret-0"] if secret in json.dumps(body)]
    for gate_b in (paper["gateB"]["items"], result.get("gateB")):
        assert not re.search("Rule |Sep|Gui|expected|axes|article", json.dumps(gate_b))
    if kind == "study":
        assert not re.search("sealed", json.dumps(paper), re.IGNORECASE)
        assert not re.search(r"h_[0-9a-f]{16}", json.dumps(result))
