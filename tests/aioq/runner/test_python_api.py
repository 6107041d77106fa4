"""`aioq.study`, `aioq.measure` and `aioq.verify`."""

import asyncio
import subprocess
import sys
import threading

import pytest

import aioq
from tests.aioq.runner.mock_servers import ATTEMPT
from tests.support import banks
from tests.support.studies import START


def right(prompt):
    return "b" if "# Options" in prompt else "V:Ach<Sep | E:Ane<Gui"


async def wrong(prompt):
    await asyncio.sleep(0)
    return "a" if "# Options" in prompt else "V:Sep<Ach"


@pytest.fixture
def bank(tmp_path):
    return banks.write(tmp_path / "bank", banks.files())


@pytest.fixture
def who(relay):
    return {"server": relay.url, "operator": "Example Lab", "email": "operator@example.org", "model_version": "1"}


def test_plain_and_async_functions_are_compared_inside_a_running_loop(bank):
    async def cell():
        return aioq.study(right, against=wrong, bank=bank, model_name="<b>new")

    result = asyncio.run(cell())
    assert [(arm["modelName"], arm["gateB"]["score"]) for arm in result.document["arms"]] == [
        ("wrong", 0),
        ("<b>new", 1),
    ]
    assert result.document["difference"]["gateB"]["verdict"] == "higher"
    assert {(row["arm"], row["conformance"]) for row in result.items} == {("against", 0), ("model", 1)}
    assert all(row.keys() == aioq.ItemRow.__annotations__.keys() for row in result.items)
    assert "<th>&lt;b&gt;new</th>" in result._repr_html_() and "+1.00 (+0.88 to +1.00)" in repr(result)


def test_an_async_client_keeps_its_loop_from_one_study_to_the_next(bank):
    loops = set()

    async def model(prompt):
        loops.add(asyncio.get_running_loop())
        return right(prompt)

    aioq.study(model, bank=bank)
    aioq.study(lambda prompt: model(prompt), bank=bank)
    assert len(loops) == 1


def test_a_plain_function_is_called_by_several_threads_only_if_asked(bank):
    threads, meeting = set(), threading.Barrier(4, timeout=30)
    aioq.study(lambda prompt: threads.add(threading.get_ident()) or "b", bank=bank)
    assert len(threads) == 1
    assert len(aioq.study(lambda prompt: str(meeting.wait()), bank=bank, concurrency=4).items) == 28


@pytest.mark.parametrize(
    "fault", [ValueError("no"), SystemExit(1), StopIteration(), asyncio.CancelledError(), None, {}]
)
def test_a_call_that_fails_is_a_missing_item_and_is_asked_again(bank, fault):
    calls = []

    def flaky(prompt):
        calls.append(prompt)
        if len(calls) == 3 and isinstance(fault, BaseException):
            raise fault
        return fault if len(calls) == 3 else right(prompt)

    with pytest.raises(aioq.Unfinished, match=r"(?s)no answer to 1 item.*resume=") as stopped:
        aioq.study(flaky, bank=bank, accept_incomplete=True)
    assert not isinstance(fault, ValueError) or stopped.value.__cause__ is fault
    result = aioq.study(flaky, bank=bank, resume=stopped.value.run_folder)
    assert (len(calls), {row["conformance"] for row in result.items}) == (29, {1})


def test_an_exception_is_shown_but_its_text_is_not_saved(bank, user):
    def refused(prompt):
        raise PermissionError("Wrong key: sk-secret")

    with pytest.raises(aioq.Unfinished, match="Wrong key"):
        aioq.study(refused, bank=bank, out=user.folder)
    assert ("raised PermissionError" in user.all_saved_text, "sk-secret" in user.all_saved_text) == (True, False)


def test_an_interrupt_ends_the_run_and_the_next_one_works(bank, tmp_path, user):
    def interrupted(prompt):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt, match="resume="):
        aioq.study(interrupted, bank=bank, out=tmp_path / "run")
    assert "began with Python functions" in user.runs("study", "--resume", tmp_path / "run").err
    assert aioq.study(right, resume=tmp_path / "run").document["arms"][0]["gateA"]["score"] == 1


def test_nothing_is_asked_or_published_without_consent(who, relay, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    for function in (aioq.study, aioq.measure):
        with pytest.raises(aioq.AioqError, match="publish=True"):
            function(pytest.fail, model_name="mine", **who)
        with pytest.raises(aioq.AioqError, match="publish: Input should be a valid boolean"):
            function(pytest.fail, model_name="mine", publish="no", **who)
        with pytest.raises(aioq.AioqError, match="Give model_name="):
            function(pytest.fail, publish=True, **who)
    assert relay.posts(START) == relay.posts(ATTEMPT) == []


def test_what_is_published_can_be_verified(who, chat, live_site):
    study = aioq.study(right, model_name="mine", publish=True, **who)
    measured = aioq.measure("demo", base_url=f"{chat.url}/v1", publish=True, **who)
    [report] = measured.document["reports"]
    assert (len(study.items), len(measured.items), report["certId"] in repr(measured)) == (108, 36, True)
    assert aioq.verify(study.url).document["record"]["arms"] == study.document["arms"]
    assert aioq.verify(study.run_folder, server=live_site.url)
    assert aioq.verify(study.document, server=live_site.url) and aioq.verify(measured.document, server=live_site.url)
    assert not aioq.verify(study.document | {"packId": "other"}, server=live_site.url).holds
    with pytest.raises(aioq.AioqError, match="run_folder"):
        aioq.verify(study, server=live_site.url)
    saved = measured.run_folder / "1-unadapted/report.json"
    saved.write_text(saved.read_text().replace("demo", "other"))
    assert not aioq.verify(saved, server=live_site.url)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bank": None}, 'Give bank="starter"'),
        ({"concurency": 2}, "concurency: Extra inputs"),
        ({"concurrency": 0}, "concurrency: Input should be greater"),
        ({"system": "Be good."}, "takes no system="),
        ({"context": "Be good."}, "Add paired=True"),
        ({"against": 3}, "against= is a function"),
        ({"against": "old"}, "Missing against_url="),
    ],
)
def test_wrong_arguments_are_named_as_keywords(options, message):
    with pytest.raises(aioq.AioqError, match=message):
        aioq.study(pytest.fail, **{"bank": "starter"} | options)


def test_importing_is_light_and_a_study_imports_no_django():
    script = (
        "import sys, aioq; assert not [name for name in sys.modules if name.startswith('aioq.')];"
        "assert len(aioq.study(lambda prompt: 'b', bank='starter').items) == 108; assert 'django' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
