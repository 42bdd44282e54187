import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.installation import PASSWORD
from tests.needs import missing

FLAGS = [
    "--host-resolver-rules=MAP room.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-quic",
]

expect.set_options(timeout=20_000)


# Per module: while Playwright is open it owns this thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def chromium():
    """Gives Playwright's Chromium launcher, and the path of the program."""
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        yield playwright.chromium, found or missing("Chromium is not on PATH")


@pytest.fixture(scope="module")
def browser(chromium):
    return chromium[0].launch(executable_path=chromium[1], args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens an address in a new browser profile. A script error or a breach of the CSP fails the test."""
    contexts, errors = [], []

    def visit(url, user=None, **options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page = context.new_page()
        page.goto(url)
        if user:
            page.get_by_label("Username").fill(user)
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Log in").click()
            page.get_by_role("navigation", name="Site").wait_for()
            page.wait_for_load_state()  # a test types sooner than any person, and so before the scripts have come
        return page

    yield visit
    for context in contexts:
        context.close()
    assert errors == []
