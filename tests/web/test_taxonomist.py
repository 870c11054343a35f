"""Pl@ntNet's own web component, unchanged, on another origin."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.harness import ADMIN_TOKEN, add, fill, leaf, temporary_store
from tests.web.steps import expect_loaded, upload

IMPORTS = {
    "tslib": "/lib/tslib/tslib.es6.js",
    "file-drop-element": "/lib/file-drop-element/dist/filedrop.mjs",
    "lit": "/lib/lit/index.js",
    "lit-html": "/lib/lit-html/lit-html.js",
    "@lit/reactive-element": "/lib/@lit/reactive-element/reactive-element.js",
    **{f"{name}/": f"/lib/{name}/" for name in ("lit", "lit-html", "lit-element", "@lit/reactive-element")},
}
PAGE = """<!doctype html><meta charset="utf-8">
<script type="importmap">{imports}</script>
<script type="module" src="/lib/ai-taxonomist/dist/src/ai-taxonomist.js"></script>
<ai-taxonomist apiUrl="{api}/v2/identify/all" apiKey="{key}"></ai-taxonomist>"""


@pytest.fixture(scope="module")
def sites(tmp_path_factory, node_modules):
    """Another site, and a closed leafid that allows it."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "lib").symlink_to(node_modules)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as site,
        temporary_store(tmp_path_factory.mktemp("store")) as store,
    ):
        threading.Thread(target=site.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{site.server_port}"
        server = store.serve(cors_origins=origin, require_key=True)
        fill(server.client, ["Drawn oval"])
        add(
            server.client,
            "Acer rubrum L.",
            leaf("Drawn star", 0),
            family="Sapindaceae",
            common_names="red maple",
        )
        good = store.run("keys", "create", "site").stdout.strip()
        for name, key in (("good", good), ("stale", "an-old-key")):
            text = PAGE.format(imports=json.dumps({"imports": IMPORTS}), api=server.url, key=key)
            (folder / f"{name}.html").write_text(text)
        yield origin, server
        site.shutdown()


def test_the_component_shows_the_ranking_with_pictures(visit, sites):
    page = visit(f"{sites[0]}/good.html", locale="de-DE")
    page.locator("#fileUpload").set_input_files([upload(leaf("Drawn star", seed)) for seed in (50, 51)])
    first = page.locator("taxon-results li").first
    for text in ("Acer rubrum", "L.", "Sapindaceae", "red maple"):
        expect(first).to_contain_text(text)
    expect_loaded(first.locator("img").first)
    shown = page.locator("taxon-results li").all_inner_texts()
    assert "Drawn oval" in shown[1]
    assert not any(word in text for text in shown for word in ("NaN", "undefined", "null"))


def test_the_component_can_read_a_refusal(visit, sites):
    page = visit(f"{sites[0]}/stale.html")
    page.locator("#fileUpload").set_input_files(upload(leaf("Drawn star", 50)))
    expect(page.get_by_text("Error: Unauthorized")).to_be_visible()
    assert "an-old-key" not in sites[1].log()


def test_an_allowed_origin_cannot_reach_the_admin_routes(browser, sites):
    origin, server = sites
    status = """([url, key]) => fetch(url, {headers: {Authorization: `Bearer ${key}`}})
        .then(response => response.status, () => "blocked")"""
    with browser.new_page() as page:
        page.goto(f"{origin}/good.html")
        assert page.evaluate(status, [f"{server.url}/species", ADMIN_TOKEN]) == 200
        assert page.evaluate(status, [f"{server.url}/admin/references", ADMIN_TOKEN]) == "blocked"
