import pytest

from aioq.runner import desk, endpoint
from tests.runner.stage import Chat, Relay, User


@pytest.fixture(autouse=True)
def _short_pauses_and_no_keys(monkeypatch, tmp_path):
    monkeypatch.setattr(endpoint, "PAUSES", (0,) * len(endpoint.PAUSES))
    monkeypatch.setattr(desk, "PAUSES", (0,) * len(desk.PAUSES))
    for name in ("OPENAI_API_KEY", "AIOQ_TOKEN", "AIOQ_API_KEY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def chat():
    with Chat() as server:
        yield server


@pytest.fixture
def relay(served):
    with Relay(served) as server:
        yield server


@pytest.fixture
def user(relay, chat, capsys, tmp_path):
    return User(relay, chat, capsys, tmp_path / "run")
