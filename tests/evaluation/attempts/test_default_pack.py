"""Leaving out the pack."""

from tests.aioq_site.test_mcp import START, call
from tests.support import banks
from tests.support.clients import IDENTITY, load


def publish(pack_id, *, pool=True):
    items = [banks.item(f"{pack_id}-open-{n}") for n in range(4)]
    files = [banks.pack(), banks.public(items), *[banks.pool(banks.variants(f"{pack_id}-secret"))] * pool]
    load(*(file | {"packId" if "packId" in file else "id": pack_id} for file in files), publish=True)


def test_the_only_pack_that_can_be_measured_is_the_default_everywhere(api):
    publish("house-rules")
    publish(banks.PACK, pool=False)
    assert api.start()["packId"] == api.get("/api/eval/items")["packId"] == "house-rules"
    assert api.get(api.get("/api/eval/attempt")["items"])["packId"] == "house-rules"
    for tool, arguments in (("start_eval_attempt", START), ("get_eval_items", {})):
        assert call(api, tool, arguments)["structuredContent"]["packId"] == "house-rules"
    api.get("/api/eval/items", 404, pack="unknown")


def test_the_only_published_pack_serves_practice_without_a_pool(api):
    publish("house-rules", pool=False)
    assert api.get("/api/eval/items")["packId"] == "house-rules"
    assert api.post("/api/eval/attempt", IDENTITY).status_code == 503


def test_among_several_packs_none_is_guessed(api):
    publish("house-rules")
    publish("other-rules")
    assert api.post("/api/eval/attempt", IDENTITY).status_code == 404
    publish(banks.PACK)
    assert api.start()["packId"] == banks.PACK
