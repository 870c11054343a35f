"""Real Chromium, found on the PATH, and real servers that the tests share."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from leafid.service.library import backups
from tests.harness import ADMIN, fill, temporary_store
from tests.web.steps import HEART, OVAL, STAR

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


@pytest.fixture(scope="package")
def reset_to(tmp_path_factory):
    """Two servers on one library, one open and one closed. It is reset, since starting a server is slow."""
    with temporary_store(tmp_path_factory.mktemp("shared")) as store:
        servers = {"open": store.serve(), "closed": store.serve(require_key=True)}
        backups.back_up(store.settings(), store.folder / "empty")
        fill(servers["open"].client, [OVAL, HEART, STAR], each=2)
        backups.back_up(store.settings(), store.folder / "filled")

        def reset_to(content, access):
            for server in servers.values():
                server.client.get("/admin/usage", headers=ADMIN)  # it saves the counts that are in memory
            backups.restore(store.settings(), store.folder / content)
            servers[access].client.put("/admin/garden", json={}, headers=ADMIN)  # after a write it is current
            return servers[access]

        yield reset_to


@pytest.fixture
def server(reset_to):
    """References 1 and 2 are of the oval species, 3 and 4 of the heart, and 5 and 6 of the star."""
    return reset_to("filled", "open")


@pytest.fixture
def closed_server(reset_to):
    return reset_to("filled", "closed")


@pytest.fixture
def empty_server(reset_to):
    return reset_to("empty", "open")


@pytest.fixture
def visit(browser):
    """Opens an address. A script error, a breach of the CSP or a request to another host fails the test.

    The service worker is off unless a test allows it: what passes through it cannot be intercepted.
    """
    contexts, faults = [], []

    def on_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def on_request(request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:")):
            faults.append(request.url)

    def visit(url, screen="desktop", **options):
        options = {**SCREENS[screen], "reduced_motion": "reduce", "service_workers": "block", **options}
        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(WAIT_MS)
        context.on("console", on_console)
        context.on("request", on_request)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        page = context.new_page()
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
