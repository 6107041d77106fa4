import os

import pytest

from tests.aioq.runner.mock_servers import Chat, Relay, User


@pytest.fixture(autouse=True)
def _short_pauses_and_no_keys(monkeypatch, tmp_path):
    monkeypatch.setattr("aioq.retrying.PAUSES", (0,) * 4)
    for name in ("OPENAI_API_KEY", "AIOQ_TOKEN", "AIOQ_API_KEY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def chat():
    with Chat() as server:
        yield server


@pytest.fixture
def relay(live_site):
    with Relay(live_site) as server:
        yield server


@pytest.fixture
def user(relay, chat, capsys, tmp_path):
    return User(relay, chat, capsys, tmp_path / "run")
