"""Hiding and publishing pictures, in the browser."""

from playwright.sync_api import expect

from tests.api.test_public_pictures import set_sure
from tests.harness import fill, leaf
from tests.web.steps import OVAL, expect_loaded, go, identify, press, ranking, sign_in


def test_a_curator_publishes_a_doubtful_picture_and_hides_it_again(visit, sqlite_store):
    server = sqlite_store.serve()
    (record,) = fill(server.client, [OVAL], each=1)
    set_sure(sqlite_store.open(), record, False)

    curator = visit(f"{server.url}/#/manage", "phone")
    sign_in(curator)
    go(curator, "In doubt")
    press(curator, "Publish")
    expect_loaded(curator.get_by_role("dialog").get_by_role("img", name="cut out"))
    assert server.client.get(record["url"]).status_code == 404
    press(curator.get_by_role("dialog"), "Publish")
    expect(curator.get_by_text("Published.")).to_be_visible()
    assert server.client.get(record["url"]).status_code == 200
    press(curator, "Hide")
    expect(curator.get_by_text("Hidden from the public")).to_be_visible()
    assert server.client.get(record["url"]).status_code == 404

    visitor = visit(server.url)
    expect(visitor.get_by_role("heading", name="What leaf is this?")).to_be_visible()
    expect(visitor.get_by_role("button", name="Try a library leaf")).to_have_count(0)
    identify(visitor, leaf(OVAL, 1))
    expect(visitor.locator(".candidate:not(.none) span.mount")).to_be_visible()
    ranking(visitor).click()
    expect(visitor.get_by_text("This species has no public picture.")).to_be_visible()
    expect(visitor.get_by_text("1 leaf")).to_be_visible()
    go(visitor, "Species")
    expect(visitor.locator(".tile span.mount")).to_be_visible()
    expect(visitor.locator("main img")).to_have_count(0)
