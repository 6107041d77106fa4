import json
import statistics

import pytest
from django.core.management import CommandError

from aioq.errors import Invalid
from aioq.formats.canonical import sha256_hex
from aioq.scoring.bands import GATES, REFERENCE_PATH, placement
from evaluation.references.building import arm_statistics, mean_delta, predicted_se
from evaluation.references.revisions import publish_reference
from itembank.models import Pack
from tests.support import banks
from tests.support.clients import OPERATOR, command, load, same_answers

NO_DATA = {"gateA": "no-reference-data-yet", "gateB": "no-reference-data-yet", "referenceSha256": None}


def entry(delta_a=None, delta_b=None, **conditions):
    gates = {"gateA": {"unadapted": {"min": 0.25, "max": 0.75}}, "gateB": {"unadapted": {"min": 0.2, "max": 0.9}}}
    if delta_a is not None:
        gates["gateA"]["meanDelta"], gates["gateB"]["meanDelta"] = delta_a, delta_b
    return {
        "packId": "eu-ai-act",
        "packVersion": "1.0",
        "conditions": {"gateBItemCount": 6, "layerWeights": {"v": 1, "e": 1, "s": 1}} | conditions,
        "gates": gates,
        "drawNoise": {"predictedSE": 0.05},
    }


def publish(*entries, **more):
    return publish_reference({"packs": list(entries), **more}, "test", same_bank=True)


def test_a_report_is_banded_by_the_revision_that_it_names(demo):
    assert demo.get(REFERENCE_PATH)["packs"] == []
    before = demo.start()
    publish(entry())
    served = demo.client.get(REFERENCE_PATH).content
    during = demo.start()
    publish(entry() | {"drawNoise": {"predictedSE": 0.09}})
    assert demo.submit(before).json()["scoreReport"]["referenceBand"] == NO_DATA
    report = demo.submit(during).json()["scoreReport"]
    above = "above-unadapted-range"
    assert report["referenceBand"] == {"gateA": above, "gateB": above, "referenceSha256": sha256_hex(served)}
    assert (report["margin"]["gateBDrawSE"], demo.report()["margin"]["gateBDrawSE"]) == (0.05, 0.09)
    assert demo.client.get(REFERENCE_PATH, {"sha256": sha256_hex(served)}).content == served
    demo.get(REFERENCE_PATH, 404, sha256="0" * 64)


@pytest.mark.parametrize(("score", "band"), [(0.2499, "below"), (0.25, "within"), (0.75, "within"), (0.7501, "above")])
def test_a_range_includes_its_ends(score, band):
    placed = placement({"packs": [entry()]}, "", "eu-ai-act", score, 0)
    assert placed["referenceBand"]["gateA"] == f"{band}-unadapted-range"


@pytest.mark.parametrize(
    ("a", "b", "noted"), [(0.0421, 0.05, True), (0.042, 0.05, False), (0.1, 0.0501, False), (None, None, False)]
)
def test_a_gate_note_needs_gate_a_alone_to_clear_its_noise(demo, a, b, noted):
    publish(entry(a, b))
    assert ("gateNote" in demo.report()) is noted


def test_a_files_own_margin_is_signed(demo):
    publish(entry(), margin={"gateAFloor": 0.01, "empiricalUpperBound": 0.08})
    margin = demo.report()["margin"]
    assert (margin["gateAFloor"], margin["empiricalUpperBound"]) == (0.01, 0.08)
    assert "AIO" not in margin["source"]


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (entry() | {"packVersion": "0.9"}, "pack version 0.9"),
        (entry(gateBItemCount=24), "24 Gate B items"),
        (entry(layerWeights={"v": 2, "e": 1, "s": 1}), "layer weights"),
        (entry(poolSnapshotSha256="0" * 64), "another pool"),
        (entry() | {"packId": "other"}, "not published"),
    ],
)
def test_an_entry_for_another_bank_is_named_and_skipped(demo, other, reason):
    published, skipped = publish(other)
    assert not published and reason in skipped[other["packId"]]
    assert demo.get(REFERENCE_PATH)["packs"] == []


def test_an_entry_that_names_no_pool_needs_same_bank(demo, tmp_path):
    file = banks.write(tmp_path, {"r.json": {"packs": [entry()]}}) / "r.json"
    assert "--same-bank" in command("publish_reference", file)
    assert "Published: eu-ai-act" in command("publish_reference", file, "--same-bank")
    first = demo.get(REFERENCE_PATH)
    command("publish_reference", file, "--same-bank")
    assert demo.get(REFERENCE_PATH) == first


def test_a_broken_file_is_refused_by_field(demo):
    broken = entry()
    broken["gates"]["gateB"]["unadapted"]["min"] = "low"
    with pytest.raises(Invalid, match=r"packs\.0\.gates\.gateB\.unadapted\.min"):
        publish(broken)


def reweigh():
    Pack.objects.update(weight_v=2)
    command("publish_epoch", "eu-ai-act")


@pytest.mark.parametrize(
    ("change", "stays"),
    [
        (lambda: command("publish_epoch", "eu-ai-act"), True),
        (lambda: command("retire_items", *[f"secret-{n:03}" for n in range(7)]), True),
        (lambda: command("retire_items", *[f"secret-{n:03}" for n in range(8)]), False),
        (lambda: load(banks.pack("1.1"), banks.public(version="1.1"), publish=True), False),
        (lambda: load(banks.public([banks.item("new")]), publish=True), False),
        (lambda: load(banks.pool(banks.variants("more", ["Rule Untested"])), publish=True), False),
        (reweigh, False),
    ],
)
def test_an_entry_leaves_when_its_bank_moves_on(demo, change, stays):
    publish(entry())
    change()
    assert bool(demo.get(REFERENCE_PATH)["packs"]) is stays
    assert (demo.report()["referenceBand"] != NO_DATA) is stays


def test_build_reference_from_reports(demo):
    results = {}
    for model, response in {"m1": "b", "m2": banks.KEY, "m3": "V:Sep", "adapted": None}.items():
        paper = demo.start(modelName=model.replace("adapted", "m1"))
        results[model] = demo.submit(paper, response and same_answers(paper, response)).json()
    ids = [result["scoreReport"]["certId"] for result in results.values()]
    for wrong, message in (
        (ids[:2], "at least 3 models"),
        ([*ids[:3], "AIO-S0-NOTHING0"], "NOTHING0"),
        ([*ids[:3], ids[0]], "twice"),
    ):
        with pytest.raises(CommandError, match=message):
            command("build_reference", "eu-ai-act", "--unadapted", *wrong)
    command("build_reference", "eu-ai-act", "--unadapted", *ids[:3], "--adapted", ids[3])

    (built,) = demo.get(REFERENCE_PATH)["packs"]
    per_model = {ids[0]: 0.25, ids[1]: 0.75, ids[2]: 0.1875}
    assert built["gates"]["gateA"]["unadapted"] == {
        "n": 3,
        "perModel": per_model,
        "mean": 0.3958,
        "min": 0.1875,
        "max": 0.75,
        "p95": 0.7,
    }
    assert built["gates"]["gateA"]["meanDelta"] == 0.75
    sd = statistics.stdev(item["conformance"] for result in results.values() for item in result["gateB"]["perItem"])
    assert built["drawNoise"]["predictedSE"] == pytest.approx(sd / 6**0.5 * (18 / 23) ** 0.5, abs=1e-4)
    assert demo.report("b")["referenceBand"]["gateA"] == "within-unadapted-range"

    command("retire_items", "secret-000")
    with pytest.raises(CommandError, match="different epochs"):
        command("build_reference", "eu-ai-act", "--unadapted", *ids[:3], demo.report()["certId"])
    with pytest.raises(CommandError, match="another pool"):
        command("build_reference", "eu-ai-act", "--unadapted", *ids[:3])


def test_a_name_that_is_hidden_later_is_in_no_revision(demo):
    typed = {"modelName": "Typed-name", "modelVersion": "Typed-version", "operator": OPERATOR | {"name": "Typed-lab"}}
    first, again, adapted = (demo.report(response, **typed)["certId"] for response in ("b", None, None))
    others = [demo.report(modelName=name)["certId"] for name in ("m2", "m3")]
    command("build_reference", "eu-ai-act", "--unadapted", again, first, *others, "--adapted", adapted)
    sha256 = demo.report()["referenceBand"]["referenceSha256"]
    command("withdraw_record", first, "--reason", "Personal data.", "--hide")

    revision = demo.get(REFERENCE_PATH, sha256=sha256)
    assert "Typed" not in json.dumps(revision)
    (built,) = revision["packs"]
    assert built["models"] == sorted([first, *others])
    arms = built["gates"]["gateA"]
    assert (arms["unadapted"]["perModel"][first], arms["adapted"]["perModel"]) == (0.625, {first: 1})


def test_the_statistics_of_aios_entries_are_reproduced(standards):
    reference = json.loads((standards / "reference-distributions/tier0-v2.json").read_text())
    assert len(reference["packs"]) == 10
    for pack in reference["packs"]:
        noise = pack["drawNoise"]
        assert predicted_se(noise["perItemSD"], noise["itemsDrawn"], noise["poolSize"]) == noise["predictedSE"]
        for gate in (pack["gates"][name] for name in GATES):
            for arm in filter(None, (gate["unadapted"], gate.get("adapted"))):
                assert arm_statistics(arm["perModel"]) == arm
            if "adapted" in gate:
                assert mean_delta(gate["unadapted"]["perModel"], gate["adapted"]["perModel"]) == gate["meanDelta"]
    noted = [p["packId"] for p in reference["packs"] if "gateNote" in placement(reference, "", p["packId"], 0, 0)]
    assert noted == ["eu-ai-act"]


def test_aios_file_is_read_and_fits_no_other_bank(demo, standards):
    output = command("publish_reference", standards / "reference-distributions/tier0-v2.json", "--same-bank")
    assert output.count("Skipped") == 10
