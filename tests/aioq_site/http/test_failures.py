"""What the site answers, and what it logs, when something fails."""

import json
import logging

import pytest
from django.db import OperationalError, connection
from django.urls import reverse

from aioq_common.models import TaskRun
from aioq_site.configuration.logs import JSONFormatter
from aioq_site.operations import schedule
from tests.support.clients import IDENTITY
from tests.support.services import free_port

pytestmark = pytest.mark.usefixtures("api")


@pytest.fixture
def log(caplog, capsys):
    """All that was logged so far, as it is written."""
    caplog.handler.setFormatter(JSONFormatter())
    return lambda: [json.loads(line) for line in (caplog.text + capsys.readouterr().err).splitlines() if line[0] == "{"]


def failing_with(error):
    def fail(*arguments):
        raise error

    return connection.execute_wrapper(fail)


def test_ready_means_that_the_node_can_sign(api, settings):
    kid = api.get("/readyz")["signingKeyId"]
    (settings.AIOQ_SIGNING_KEYS_DIR / f"{kid}.pem").unlink()
    assert "signing key" in api.get("/readyz", 503)["message"]
    assert api.get("/healthz") == {"status": "ok"}


@pytest.mark.parametrize(
    "path", ["/readyz", "/api/certifications/registry.csv", "/registry", "/admin/", "/me/certifications"]
)
def test_without_the_database_everything_is_a_503(client, owner, path):
    client.force_login(owner)
    client.raise_request_exception = False
    with failing_with(OperationalError()):
        response = client.get(path)
    assert (response.status_code, response["Retry-After"]) == (503, "30")
    assert ("json" in response["Content-Type"]) == path.startswith(("/api", "/readyz"))


@pytest.mark.parametrize("form", ["account_signup", "account_reset_password"])
def test_a_mail_server_that_is_down_gives_a_503_page(client, settings, log, form):
    settings.EMAIL_BACKEND, settings.EMAIL_HOST = "django.core.mail.backends.smtp.EmailBackend", "127.0.0.1"
    settings.EMAIL_PORT = free_port()
    response = client.post(reverse(form), {"email": "new@example.org", "password1": "correct horse battery"})
    assert response.status_code == 503
    assert b"No message was sent" in response.content
    assert "mail server" in log()[0]["message"]


def test_a_request_is_logged_by_its_route_and_id(client, log):
    response = client.get("/accounts/confirm-email/mailed-key/?next=someone@example.org")
    client.get("/api/eval/att_0123")
    first, second = lines = log()
    assert (first["requestId"], first["status"]) == (response["X-Request-ID"], response.status_code)
    assert first["route"].startswith("/accounts/confirm-email/")
    assert (second["route"], second["status"]) == (None, 404)
    assert first["requestId"] != second["requestId"]
    assert not [secret for secret in ("mailed-key", "someone", "att_") if secret in str(lines)]


def test_a_bug_is_logged_with_its_frames_and_without_its_text(api, log, mailoutbox):
    api.client.raise_request_exception = False
    with failing_with(ValueError("Key (bank_id)=(private-variant) exists")):
        response = api.post("/api/eval/attempt", IDENTITY)
    assert (response.status_code, response.json()["error"]) == (500, "server_error")
    error, request = lines = log()
    assert error["requestId"] == request["requestId"] == response["X-Request-ID"]
    assert any("start_attempt" in frame for frame in error["errors"][0]["frames"])
    assert "private-variant" not in str(lines)
    assert mailoutbox == []


def test_what_a_library_logs_loses_its_secrets(log):
    text = "Refused <a@example.org> att_12 aio_t_34 redis://:pw@cache /accounts/key/ today\nDETAIL: (salt)=(56)"
    logging.getLogger("library").error("%s", text)
    assert log()[0]["message"] == f"Refused {'[removed] ' * 5}today"


def test_the_api_is_open_to_any_origin_and_sets_no_cookie(client):
    response = client.get("/api/certifications/registry")
    assert (response["Access-Control-Allow-Origin"], response["X-Content-Type-Options"]) == ("*", "nosniff")
    assert not response.cookies
    assert "Access-Control-Allow-Origin" not in client.get("/api/me/certifications")


def test_a_loopback_site_answers_to_no_other_name(client):
    assert client.get("/api/eval/attempt", headers={"Host": "rebound.example"}).status_code == 400


def test_one_failing_periodic_task_does_not_stop_the_others(settings, monkeypatch, log):
    closed = []
    monkeypatch.setattr(schedule.connections, "close_all", lambda: closed.append(True))
    names = {task.rpartition(".")[2] for task in settings.CELERY_BEAT_SCHEDULE}
    settings.CELERY_BEAT_SCHEDULE = {"broken": {"task": "json.loads"}} | settings.CELERY_BEAT_SCHEDULE
    schedule.run_tasks()
    assert set(TaskRun.objects.values_list("name", flat=True)) == names
    assert [line["message"] for line in log()] == ["TypeError"]
    assert len(closed) == len(names) + 1
