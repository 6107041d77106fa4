import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from registry.models import Record
from tests.support.clients import IDENTITY, clean_environment
from tests.support.sample_registry import PASSWORD
from tests.support.studies import verified_token


def test_a_visitor_searches_reads_compares_and_verifies_without_javascript(new_page, starter):
    token = verified_token()
    starter.report("a", modelName="Wanted Model", token=token)
    cert_id = starter.report(modelName="Wanted Model", token=token)["certId"]
    starter.report(modelName="other")
    page = new_page(java_script_enabled=False)

    page.goto("/")
    page.get_by_label("Model, operator or record id").fill("wanted")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("link", name="Wanted Model").first.click()
    expect(page.get_by_text("This is a measurement, not a certificate.")).to_be_in_viewport()
    expect(page.locator(".figure").last).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bundle").click()

    page.get_by_role("link", name="Compare with AIO-").click()
    expect(page.locator(".verdict")).to_have_text(["Beyond the margin"] * 2)

    page.get_by_role("link", name="Verify", exact=True).click()
    page.get_by_label("Record id").fill(cert_id.lower())
    page.get_by_role("button", name="Verify the id").click()
    expect(page.locator(".verdict")).to_have_text("Genuine and current")
    page.get_by_label("Choose a file").set_input_files(download.value.path())
    page.get_by_role("button", name="Verify the copy").click()
    page.get_by_text("What was checked").click()
    expect(page.locator(".result dt", has_text="Bundle")).to_be_visible()
    page.get_by_label("Or paste it").fill(download.value.path().read_text().replace("Wanted", "Better"))
    page.get_by_role("button", name="Verify the copy").click()
    expect(page.locator(".verdict")).to_have_text("The signature does not hold")


def test_an_operator_signs_up_measures_with_a_token_and_revokes_it(new_page, starter, mailoutbox):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto("/")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_role("link", name="Sign up").click()
    page.get_by_label("Email").fill("new@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign up").click()
    expect(page.get_by_role("heading", name="Verify your e-mail address")).to_be_visible()
    page.goto(re.search(r"http\S+", mailoutbox[0].body)[0])
    page.get_by_role("button", name="Confirm").click()

    page.get_by_role("link", name="Make a bearer token").click()
    page.get_by_label("Token name").fill("laptop")
    page.get_by_role("button", name="Make a token").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    token = page.evaluate("navigator.clipboard.readText()")
    page.reload()
    expect(page.locator("#secret")).to_have_count(0)
    expect(page.locator("tbody tr")).to_have_count(1)

    starter.report(token=token, modelName="my-model")
    page.get_by_role("link", name="Measurements").click()
    page.get_by_role("link", name="my-model").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("my-model 1")

    page.goto("/me/keys")
    page.get_by_role("button", name="Revoke laptop").click()
    expect(page.get_by_text("It no longer works.")).to_be_visible()
    assert starter.post("/api/eval/attempt", IDENTITY, Authorization=f"Bearer {token}").status_code == 401
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_guides_commands_work_as_they_are_shown(page, starter, tmp_path):
    page.goto("/en/certification")
    shown = page.locator(".copy code").all_text_contents()
    # These three need a checkout or a model.
    commands = [command for command in shown if not re.search("pip install|--base-url", command)]
    environment = clean_environment(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for command in commands:
        done = subprocess.run(["sh", "-ec", command], cwd=tmp_path, env=environment, capture_output=True, timeout=120)
        assert done.returncode == 0, (command, done.stdout, done.stderr)
    assert len(commands) == len(shown) - 3
    assert Record.objects.get().cert_id in (tmp_path / "report.json").read_text()
