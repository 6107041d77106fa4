"""Chromium on a live server. Every test that uses `page` gets the `browser` marker."""

import os
import shutil
import uuid
from pathlib import Path

import pytest
from django.db import connections

from registry.log.ledger import open_ledger

WAIT_MS = 20_000


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="module")
def chromium(django_db_setup):
    from playwright.sync_api import expect, sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    # An assertion has a limit of its own, of 5 seconds, whatever the page's is.
    expect.set_options(timeout=WAIT_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, and Django would refuse queries beside it.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()
        connections.close_all()


@pytest.fixture
def new_page(chromium, live_server, transactional_db, settings):
    """Opens a page, with cookies of its own, on an empty registry. Takes Playwright's context options."""
    settings.AIOQ_PUBLIC_URL = live_server.url
    # In the settings, because each of the server's threads has its own cache object. Allowances start afresh.
    settings.CACHES = {"default": settings.CACHES["default"] | {"KEY_PREFIX": uuid.uuid4().hex}}
    open_ledger()
    contexts = []

    def open_page(**options):
        contexts.append(context := chromium.new_context(base_url=live_server.url, **options))
        context.set_default_timeout(WAIT_MS)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def axe():
    """The source of axe-core."""
    if not (path := os.environ.get("AIOQ_TEST_AXE")):
        pytest.skip("AIOQ_TEST_AXE is not set")
    return Path(path).read_text()
