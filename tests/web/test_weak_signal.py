"""The page when the network is away, hung or in someone else's hands."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness import ADMIN, eventually, leaf
from tests.web.steps import (
    HEART,
    OVAL,
    STAR,
    admin_get,
    choose,
    confirm,
    contribute,
    expect_loaded,
    go,
    hang,
    identify,
    join,
    kept_on_device,
    manage,
    press,
    ranking,
    toast,
    upload,
)

FOR_PROGRAMMERS = re.compile("JSON|Unexpected|Field required|Authorization|`|/docs|leafid import|status")


def wait_for_worker(page):
    eventually(lambda: page.evaluate("Boolean(navigator.serviceWorker.controller)"), seconds=60)


def test_a_hung_server_is_given_up_and_the_photo_is_answered_later(visit, demo_server):
    page = visit(demo_server.url, "phone")
    page.clock.install()
    page.reload()
    hang(page, "**/identify", times=1)
    with page.expect_request("**/identify"):
        choose(page, "Choose photos", [upload(leaf(STAR, 50))])
    expect(page.get_by_role("heading", name="Looking at your leaf…")).to_be_visible()
    page.clock.fast_forward("00:21")
    expect(page.locator(".verdict")).to_contain_text("The library does not answer")
    expect(page.locator(".verdict")).to_contain_text("Your photo is kept on this device")
    page.clock.fast_forward("00:30")
    expect(ranking(page).first).to_have_text(STAR)


@pytest.mark.parametrize(
    ("status", "words"), [(200, "sign-in page"), (511, "sign-in page"), (502, "cannot be reached")]
)
def test_a_page_that_is_not_the_librarys_is_explained(visit, demo_server, status, words):
    page = visit(demo_server.url, "phone")
    expect(page.locator(".dropzone")).to_be_visible()
    foreign = {"status": status, "content_type": "text/html", "body": "<!doctype html><h1>Log in</h1>"}
    page.route(re.compile("/(identify|species|whoami)$"), lambda route: route.fulfill(**foreign))
    identify(page, leaf(STAR, 50))
    expect(page.locator(".verdict")).to_contain_text(words)
    go(page, "Manage")
    expect(page.get_by_role("main")).to_contain_text(words)
    expect(page.get_by_role("main")).not_to_contain_text(FOR_PROGRAMMERS)


def test_the_services_words_for_programmers_do_not_reach_users(visit, closed_server):
    page = manage(visit, closed_server)
    go(page, "Pictures")
    press(page, "Relabel")
    name, alert = (
        page.get_by_role("dialog").get_by_label("Species"),
        page.get_by_role("dialog").get_by_role("alert"),
    )
    name.fill("   ")
    press(page, "Save")
    assert name.evaluate("field => field.validity.valueMissing")

    name.fill(HEART)
    for changed, words in (
        ({"post_data": {"species": ["no text"]}}, "Check the species"),
        ({"post_data": "[]"}, "The library could not do that"),
        ({"method": "PUT"}, "Method Not Allowed"),
        ({"url": f"{closed_server.url}/admin/nothing"}, "It is not in the library"),
    ):
        page.route("**/references/1", lambda route, _, changed=changed: route.continue_(**changed), times=1)
        press(page, "Save")
        expect(alert).to_contain_text(words)
        expect(alert).not_to_contain_text(FOR_PROGRAMMERS)

    stranger = visit("about:blank")
    stranger.route("**/whoami", lambda route: route.abort())  # so that it cannot know that a key is needed
    stranger.goto(f"{closed_server.url}/#/species")
    expect(stranger.get_by_role("heading", name="This library is private")).to_be_visible()
    expect(stranger.get_by_role("main")).not_to_contain_text(FOR_PROGRAMMERS)


def test_the_page_can_be_installed(visit, demo_server):
    page = visit(demo_server.url, "phone", service_workers="allow")
    wait_for_worker(page)
    session = page.context.new_cdp_session(page)
    manifest = session.send("Page.getAppManifest")
    assert (manifest["errors"], manifest["manifest"]["startUrl"]) == ([], f"{demo_server.url}/")
    obstacles = session.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {one["errorId"] for one in obstacles} <= {"in-incognito"}


@pytest.mark.parametrize("access", ["open", "closed"])
def test_without_a_signal_the_page_opens_shows_what_it_saw_and_sends_later(visit, reset_to, access):
    server = reset_to("filled", access)
    server.client.patch("/admin/species/3", json={"description": "Five points"}, headers=ADMIN)
    page, _ = join(visit, server, "contribute", service_workers="allow")
    wait_for_worker(page)
    go(page, "Species")
    eventually(lambda: "/references/5/picture" in kept_on_device(page)["addresses"])
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")

    context = page.context
    context.set_offline(True)
    page.close()
    logged = server.log()
    page = context.new_page()
    page.goto(f"{server.url}/#/species")
    expect(page.get_by_text("No connection")).to_be_visible()
    page.get_by_role("link", name=STAR).click()
    expect(page.get_by_text("Five points")).to_be_visible()
    expect_loaded(page.get_by_alt_text(f"A leaf of {STAR}"))

    go(page, "Identify")
    choose(page, "Choose photos", [upload(leaf(OVAL, 50))])
    expect(page.locator(".verdict")).to_contain_text("Your photo is kept on this device")
    contribute(page, OVAL)
    expect(toast(page)).to_contain_text("Not sent yet")
    go(page, "My photos")
    page.reload()
    expect(page.get_by_text("Waiting for a signal")).to_have_count(2)
    assert "path=/references" not in server.log().removeprefix(logged)
    assert admin_get(server, "contributions")["total"] == 0

    context.set_offline(False)
    expect(page.get_by_role("list", name="Your contributions")).to_contain_text("Waiting for review")
    expect(page.get_by_text("Waiting for a signal")).to_have_count(0)
    assert server.client.get("/admin/contributions/1/original", headers=ADMIN).content == leaf(OVAL, 50)
    page.get_by_role("list", name="Recent leaves").get_by_role("link").click()
    expect(ranking(page).first).to_have_text(OVAL)


def test_a_kept_contribution_that_is_refused_stays_with_the_reason(visit, server):
    page, _ = join(visit, server, "contribute")
    identify(page, leaf(OVAL, 0))
    page.context.set_offline(True)
    contribute(page, HEART)
    go(page, "My photos")
    press(page, "Sign out")
    expect(page.get_by_role("dialog")).to_contain_text("1 photo not sent yet")
    confirm(page, "Cancel")
    page.context.set_offline(False)
    unsent = page.get_by_role("list", name="Not sent yet")
    expect(unsent).to_contain_text(f"This picture is already in the library, as {OVAL}")
    press(unsent, "Remove")
    confirm(page, "Remove")
    expect(unsent).to_have_count(0)


def test_a_device_keeps_no_admin_answer_and_no_picture_that_was_hidden(visit, server):
    page = manage(visit, server, service_workers="allow")
    wait_for_worker(page)
    for tab in ("Pictures", "Names", "Keys", "Usage", "Species"):
        go(page, tab)
    eventually(lambda: "/references/1/picture" in kept_on_device(page)["addresses"])
    assert not any("admin" in path or "whoami" in path for path in kept_on_device(page)["addresses"])

    server.client.patch("/admin/references/1", json={"visibility": "hidden"}, headers=ADMIN)
    assert (
        page.evaluate("fetch('references/1/picture', {cache: 'no-cache'}).then(({ status }) => status)")
        == 404
    )
    eventually(lambda: "/references/1/picture" not in kept_on_device(page)["addresses"])
