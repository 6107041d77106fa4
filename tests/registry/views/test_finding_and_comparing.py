import re
from html import unescape

from itembank.publishing.retirement import retire_items
from tests.support import banks
from tests.support.clients import command, load
from tests.support.sample_registry import ago, certificate, withdrawn, words


def listed(response):
    return re.findall(r'<th scope="row"[^>]*>(?:<input[^>]*>)?<a href="/registry/([^"]+)"', response.content.decode())


def test_paging_and_exports_keep_the_filters(client, demo):
    wanted = [demo.report(modelName=f"Wanted & {number}")["certId"] for number in range(3)][::-1]
    demo.report()
    first = client.get("/registry", {"q": "wanted &", "limit": 2, "status": "Current", "pack": ""})
    html = first.content.decode()
    second = client.get(unescape(re.search(r'rel="next" href="([^"]+)"', html)[1]))
    assert listed(first) + listed(second) == wanted
    assert 'value="current" selected' in html and "registry.csv?q=wanted+%26&amp;status=Current" in html


def test_the_search_box_takes_an_id_or_an_address(client, demo):
    cert_id = demo.report()["certId"]
    for typed in (f" {cert_id.lower()} ", f"https://registry.example/registry/{cert_id}#others"):
        assert client.get("/registry", {"q": typed})["Location"] == f"/registry/{cert_id}"
    assert "No record has the id AIO-S0-00000000" in words(client.get("/registry", {"q": "aio-s0-00000000"}))


def test_a_bad_query_is_explained(api, client):
    response = client.get("/registry", {"status": "passed", "q": "kept"})
    assert response.status_code == 400
    assert 'status: "passed" is not a valid choice' in words(response) and b'value="kept"' in response.content


def test_comparing_says_whether_a_difference_counts(client, demo):
    def compared(a, b):
        return words(client.get("/compare", {"a": a["certId"], "b": b["certId"]}))

    best, worst = demo.report(), demo.report("a")
    assert compared(best, demo.report()).count("Within the margin") == 2
    assert "Beyond the margin The second is 1.0000 lower, and the margin is 0.1600" in compared(best, worst)
    assert "cannot be compared. Only score reports" in compared(best, certificate())
    assert "A withdrawn report is part" in compared(best, withdrawn(worst))
    load(banks.pack("2.0"), banks.public(version="2.0"), publish=True)
    assert "Cannot be judged The reports differ in pack version" in compared(best, demo.report())
    unknown = client.get("/compare", {"a": best["certId"], "b": "\x00"})
    assert unknown.status_code == 404 and "No record has the second id" in words(unknown)


def test_a_pack_shows_a_variant_only_once_it_is_published(client, demo):
    with ago(hours=26):
        retire_items(["secret-001"], "An internal reason.", "test", trust_clock=True)
    retire_items(["secret-002"], "An internal reason.", "test")
    text = words(client.get(f"/packs/{banks.PACK}"))
    assert re.findall(r"secret-\d+", text) == ["secret-001"] and "internal reason" not in text
    assert banks.variant("secret-002")["scenario"]["en"] not in text
    assert demo.get(f"/content/bench-items/{banks.PACK}.gateb-commitment.json", epoch=1)["snapshotSha256"] in text
    assert "can be measured" in text and "Rule UntestedNot tested in Gate B" in text and "open-3" in text


def test_a_pack_says_why_it_cannot_be_measured_and_gives_credit(api, client):
    load(
        banks.pack(attribution="By Example Authors.", sourceNorm={"title": "A law", "url": "javascript:x"}),
        publish=True,
    )
    response = client.get(f"/packs/{banks.PACK}")
    assert "It cannot be measured here" in words(response) and "By Example Authors." in words(response)
    assert b"javascript" not in response.content
    load(banks.public(), publish=True)
    assert "Only practice works here" in words(client.get(f"/packs/{banks.PACK}"))
    assert client.get(f"/packs/{banks.PACK}?version=9.9").status_code == client.get("/packs/x").status_code == 404


def test_every_published_pack_has_a_page(api, client, standards):
    command("import_bank", standards, "--publish")
    for pack in api.get("/api/standards-packs")["packs"]:
        assert pack["attribution"] in words(client.get(f"/packs/{pack['id']}"))
