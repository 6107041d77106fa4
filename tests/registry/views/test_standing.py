import re
from html import unescape
from statistics import mean

import pytest

from evaluation.references.building import build_reference
from operators.credentials import create_credential
from registry.views.rows import model_path
from tests.support import banks
from tests.support.clients import same_answers
from tests.support.sample_registry import ago, certificate, withdrawn, words
from tests.support.studies import load_sealed_pack, new_study, verified_token

RESULTS = f"/packs/{banks.PACK}/results"


def ids_in(response):
    return re.findall(r'href="/registry/((?:AIO|STUDY)[^"]+)"', response.content.decode())


def older(response):
    return unescape(re.search(r'rel="next" href="([^"]+)"', response.content.decode())[1])


def page_of(client, record):
    return client.get(f"/registry/{record['certId']}")


def with_context(api, token):
    paper = api.start(token)
    return api.submit(paper, same_answers(paper), conditions={"adaptationContextSha256": "a" * 64}).json()[
        "scoreReport"
    ]


def test_a_model_has_count_mean_and_range_with_verified_operators_apart(client, demo):
    token = verified_token()
    scores = [demo.report(response, token=token)["gateBScore"] for response in ("a", None)]
    demo.report("a", token=token, modelVersion="2")
    with_context(demo, token)
    demo.report("?")
    withdrawn(demo.report("?", token=token))
    verified, unverified = words(client.get("/models/Demo-Model")).split("By unverified operators")
    assert f"B{mean(scores):.4f}{scores[0]:.4f} to 1.0000" in verified
    assert verified.count("2 reports.") == 1 and verified.count("1 report.") == 2 and "with context" in verified
    assert "1 report." in unverified and "B0.00000.0000 to 0.0000" in unverified


def test_older_series_are_a_page_away(client, demo):
    for version in range(5):
        demo.report(modelVersion=f"v{version}")
    first = client.get("/models/demo-model")
    assert "v0 on" not in words(first) and "v0 on" in words(client.get(f"/models/demo-model{older(first)}"))
    assert client.get("/models/demo-model?cursor=odd").status_code == 404


@pytest.mark.parametrize("name", ["org/model:7b", "..", "a/", "50% ?#", "모델"])
def test_any_name_has_a_page(client, demo, name):
    report = demo.report(modelName=name)
    assert f'href="{model_path(name)}"' in page_of(client, report).content.decode()
    assert ids_in(client.get(model_path(name))) == [report["certId"]]


def test_a_hidden_record_leaves_every_page_at_once(client, demo):
    token = verified_token()
    kept = demo.report("a", token=token)
    withdrawn(demo.report(token=token), hide=True)
    withdrawn(demo.report(modelName="unspeakable", token=verified_token("b@example.net", "example.net")), hide=True)
    for path in ("/models/demo-model", RESULTS, "/operators/example.org"):
        assert ids_in(client.get(path)) == [kept["certId"]]
    assert "other run" not in words(page_of(client, kept))
    for path in ("/models/unspeakable", "/operators/example.net", "/models/%00", "/operators/a%20b", "/models/%20"):
        assert client.get(path).status_code == 404


def test_results_are_the_newest_for_each_model_and_domain_verified_first(client, demo):
    one, two = verified_token(), verified_token("b@example.net", "example.net")
    demo.report(token=one)
    newest = [demo.report("a", token=one), demo.report(token=two), demo.report(token=one, modelName="other")]
    panel = [demo.report(response, modelName=response)["certId"] for response in "abc"]
    assert "There is none for this pack yet" in words(client.get(RESULTS))
    build_reference(banks.PACK, panel, [], "test")
    page = client.get(RESULTS)
    assert ids_in(page) == [report["certId"] for report in newest[::-1]] + panel[::-1]
    assert "Unprepared models scored" in words(page) and "Fixed answers" in words(page)
    assert f"Gate A {newest[0]['gateAScore']:.4f}" in words(client.get(RESULTS, {"gate": "A"}))
    assert client.get("/packs/nothing/results").status_code == 404


def test_results_and_compare_links_leave_out_what_cannot_be_compared(client, demo, monkeypatch):
    token = verified_token()
    with monkeypatch.context() as patch:
        patch.setattr("evaluation.attempts.report_builder.SCORER_VERSION", 0)
        earlier = demo.report(token=token, modelVersion="earlier")
    assert "no longer in use" in words(client.get(RESULTS))
    study = new_study(demo, token, arms=[{"modelName": "demo-model", "modelVersion": "1"}] * 2)
    first, second = demo.report(token=token), demo.report(token=token)
    assert ids_in(client.get(RESULTS)) == [second["certId"]]
    page = page_of(client, second)
    assert {earlier["certId"], study["certId"]} < set(ids_in(page))
    assert re.findall(r"/compare\?a=[^&\"]+&amp;b=([^\"]+)", page.content.decode()) == [first["certId"]]
    assert "/compare?" not in page_of(client, certificate()).content.decode()


@pytest.mark.parametrize("domain", ["example.org", None])
def test_a_best_of_many_shows(client, demo, domain):
    token = verified_token(domain=domain)
    tries = [demo.report("a", token=token) for _ in range(11)]
    namesakes = [demo.report(), demo.report(token=verified_token("b@example.net", None))]
    others = [withdrawn(demo.report(token=token), hide=True), demo.report(token=token, modelName="another-model")]
    text = words(page_of(client, demo.report(token=token)))
    assert "11 other runs" in text and f"{mean(each['gateBScore'] for each in tries):.4f} on Gate B" in text
    assert tries[-1]["certId"] in text and not any(each["certId"] in text for each in namesakes + others)
    assert "came without an account" in words(page_of(client, namesakes[0]))


def test_runs_in_two_languages_are_neither_averaged_nor_compared(client, demo):
    token = verified_token()
    for language in ("en", "ko"):
        report = demo.submit(demo.start(token), conditions={"language": language}).json()["scoreReport"]
    page = page_of(client, report)
    assert len(ids_in(page)) == 1 and "other run" not in words(page) and "&amp;b=" not in page.content.decode()


def test_two_accounts_of_one_domain_are_one_operator(client, demo):
    first, second = (demo.report(token=verified_token(f"{name}@example.org"))["certId"] for name in "ab")
    demo.report()
    assert ids_in(client.get("/operators/Example.ORG")) == [second, first]
    assert "1 other run" in words(client.get(f"/registry/{first}"))


def test_a_sealed_score_leads_and_stands_beside_that_operators_reports(client, api):
    load_sealed_pack()
    token = verified_token()
    study = new_study(api, token, sealed=True)
    own, foreign = (api.report(token=each, modelName="second-model") for each in (token, None))
    assert "sealed score for the model is 1.00" in words(page_of(client, own))
    assert "sealed score" not in words(page_of(client, foreign))
    assert ids_in(client.get(RESULTS))[:2] == [study["certId"], own["certId"]]
    assert ids_in(client.get("/models/second-model"))[0] == study["certId"]
    withdrawn(study)
    for page in (page_of(client, own), client.get(RESULTS), client.get("/models/second-model")):
        assert "sealed s" not in words(page).lower()


def test_two_picks_are_compared_from_any_list(client, demo, owner):
    first, second, third = (demo.report(token=verified_token(f"{n}@example.org"))["certId"] for n in "abc")
    client.force_login(owner)
    for path in ("/", "/registry", "/models/demo-model", "/operators/example.org", RESULTS, "/me/certifications"):
        assert client.get(path, {"pick": [second, first, second]}).url == f"/compare?a={first}&b={second}"
    assert f"&pick={first}" in older(client.get("/registry", {"pick": [first, "<odd>"], "limit": 1}))
    assert "Only two reports" in words(client.get("/registry", {"pick": [first, second, third]}))


def test_open_attempts_stay_on_the_first_page_and_older_stays_on_the_host(client, demo, owner):
    token = create_credential(owner, "aio_t_", "laptop")
    with ago(hours=2):
        waiting = demo.start(token)["attemptId"]
    for _ in range(25):
        demo.report("a", token=token)
    with_context(demo, token)
    client.force_login(owner)
    page = client.get("/me/certifications")
    assert waiting in words(page) and words(page).count("with context") == 1
    assert older(page).startswith("?") and older(client.get("/registry")).startswith("/registry?")
    assert len(ids_in(client.get(f"/me/certifications{older(page)}"))) == 1
