import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from registry.search.listing import prominent_records
from tests.support.sample_registry import withdrawn, words
from tests.support.studies import start_study, submit_study, verified_token


def shown(client):
    return re.findall(r'href="/registry/((?:AIO|STUDY)[^"]+)"', client.get("/").content.decode())


def test_home_leads_with_verified_records_and_leaves_out_blank_and_withdrawn_ones(client, demo):
    token = verified_token()
    verified, older = demo.report(token=token), demo.report()
    study = submit_study(demo, start_study(demo), None, None)["study"]
    submit_study(demo, start_study(demo, token), "", None)
    for response in ("", "no idea at all"):
        demo.report(response, token=token)
    for hide in (False, True):
        withdrawn(demo.report(token=token), hide=hide)
    assert shown(client) == [each["certId"] for each in (verified, study, older)]


def test_home_reads_an_index_that_holds_only_what_it_may_show(demo):
    demo.report()
    with CaptureQueriesContext(connection) as queries:
        prominent_records()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off")
        plan = str(cursor.execute(f"{connection.ops.explain_query_prefix()} {queries[0]['sql']}").fetchall())
    assert "record_prominent" in plan and not re.search("Sort|TEMP B-TREE", plan)


def test_blank_papers_and_baselines_count_in_no_mean_and_no_result(client, demo):
    token = verified_token()
    first, blank, last = (demo.report(response, token=token) for response in (None, "", None))
    demo.report(modelName="Baseline: random answers", modelVersion="no model")
    assert "2 reports." in words(client.get("/models/demo-model"))
    assert "1 other run" in words(client.get(f"/registry/{first['certId']}"))
    withdrawn(last)
    results = client.get(f"/packs/{first['packId']}/results").content.decode()
    assert first["certId"] in results and blank["certId"] not in results and "Baseline: " not in results
    assert "baseline" in words(client.get("/models/Baseline: random answers")).partition("Newest records")[2]
