"""Real Chromium, found on the PATH."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

WAIT_MS = 60_000
SCREENS = {
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
    "desktop": {"viewport": {"width": 1280, "height": 800}},
}


# Not for the session: while Playwright runs, no other test could start an event loop in this thread.
@pytest.fixture(scope="package")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=found) as browser:
        yield browser


@pytest.fixture(scope="session")
def node_modules():
    folder = Path(__file__).parent / "node_modules"
    if not folder.is_dir():
        pytest.skip("run `npm install --prefix tests/web --no-package-lock --ignore-scripts` first")
    return folder


@pytest.fixture
def visit(browser):
    """Opens an address. A script error, a breach of the CSP or a request to another host fails the test."""
    contexts, faults = [], []

    def on_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def on_request(request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:")):
            faults.append(request.url)

    def visit(url, screen="desktop", **options):
        contexts.append(browser.new_context(**SCREENS[screen], reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(WAIT_MS)
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
