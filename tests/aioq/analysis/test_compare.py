"""`aioq compare`."""

import json
import os
import re
import subprocess
from pathlib import Path
from statistics import fmean

import pytest

from aioq.analysis.comparison import lower_parts
from tests.aioq.runner.mock_servers import AIOQ, Chat, error
from tests.support import banks
from tests.support.chat_endpoint import completion
from tests.support.clients import ROOT
from tests.support.keyed_model import keyed_model
from tests.support.simulation import simulated_studies


def loses(article):
    return lambda item: item["article"] == article and item["gate"] == "gateB"


def edit(path, change):
    change(document := json.loads(path.read_text()))
    path.write_text(json.dumps(document))


def test_a_lost_provision_fails_by_name_though_the_total_holds(user, studied):
    old, new = studied("old", loses("Art. 13")), studied("new", loses("Art. 14"))
    ended = user.runs("compare", old, new, "--fail-if-lower")
    assert (ended.code, ended.out.splitlines()[-1]) == (1, "Lower: Art. 14")
    assert "even a score of 0 would not be lower in: Art. 13." in ended.out
    ended = user.runs("compare", old, new, "--json")
    assert (ended.code, ended.json["lower"], ended.json["difference"]["gateB"]["delta"]) == (0, ["Art. 14"], 0)


def test_it_takes_each_runs_last_arm_and_gives_a_studys_difference(user, studied, starter):
    both = studied("both", loses("Art. 14"), against=keyed_model(starter, loses("none")), against_name="other")
    found = user.runs("compare", studied("old"), both, "--json").json
    assert found["difference"] == json.loads((both / "1-study/study.json").read_text())["difference"]
    assert found["lower"] == ["Gate B", "Art. 14"]


def test_an_unchanged_model_passes_with_what_else_differs(user, studied):
    ended = user.runs("compare", studied("old"), studied("new", temperature=1), "--fail-if-lower")
    assert ended.code == 0
    assert "Every reply is the same" in ended.out and "also differ in temperature" in ended.out


def test_runs_that_cannot_be_compared_never_pass(user, chat, studied, tmp_path):
    old = studied("old")

    def refusal(new):
        for pair in ((old, new), (new, old)):
            ended = user.runs("compare", *pair, "--fail-if-lower", "--json")
            assert ended.code == 3
        return ended.json["message"]

    assert "not a run folder" in refusal(tmp_path / "missing")
    user.measures("--practice", "--out", "practice")
    assert "not a private run" in refusal("practice")
    user.studies_privately("--out", "other", bank=banks.write(tmp_path / "bank", banks.files()))
    assert re.search(r"different banks: 108 items added.*removed", refusal("other"))
    chat.spoil(error(400, "No."), always=True)
    user.studies_privately("--out", "unfinished")
    assert "unfinished, so" in refusal("unfinished")
    new = studied("new")
    edit(new / "run.json", lambda run: run["settings"].update(language="ko"))
    edit(new / "1-study/result.json", lambda result: result["study"].update(scorerVersion=3))
    assert re.search(r"different scorers, versions 3 and 2.*\n.*languages, ko and en", refusal(new))
    edit(new / "1-study/submission.json", lambda sent: sent["arms"][0]["answers"].pop())
    assert "lacks the answers" in refusal(new)


def test_in_simulation_a_lost_provision_is_found_and_an_unchanged_model_seldom_fails():
    def found(runs, score, **options):
        return [lower_parts(each["difference"]) for each in simulated_studies(runs, (0.7, score), gate_a=12, **options)]

    assert fmean(map(bool, found(200, 0.7))) <= 0.08
    assert fmean("Gate B" in names for names in found(100, 0.6)) >= 0.9
    lost = found(100, 0.8, first_provision=0)
    assert all("Rule 0" in names for names in lost)
    assert fmean("Gate B" in names for names in lost) <= 0.03


@pytest.mark.tools
@pytest.mark.parametrize(("candidate", "passes"), [("unchanged", True), ("worse", False), ("down", False)])
def test_the_ci_recipe_runs_as_it_is_written(starter, candidate, passes):
    [script] = re.findall(r"## In CI\n.*?```sh\n(.*?)```", (ROOT / "docs/reading-runs.md").read_text(), re.DOTALL)

    def serve(chat, wrong):
        model = keyed_model(starter, wrong)
        chat.quirk = lambda request: not request.is_probe and completion(model(request.prompt))

    with Chat() as released, Chat() as new:
        serve(released, loses("none"))
        serve(new, loses("Art. 14" if candidate == "worse" else "none"))
        if candidate == "down":
            new.quirk = lambda request: not request.is_probe and error(400, "No.")
        environment = {"BANK": "starter", "RELEASED_URL": f"{released.url}/v1", "CANDIDATE_URL": f"{new.url}/v1"}
        environment["PATH"] = f"{Path(AIOQ).parent}:{os.environ['PATH']}"
        done = subprocess.run(["sh", "-c", script], env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode == 0) == passes, done.stderr
    assert ("Lower: Art. 14" in done.stdout) == (candidate == "worse")
    assert Path("candidate.html").exists() == (candidate != "down")
