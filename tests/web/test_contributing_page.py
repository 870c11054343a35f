"""A volunteer's contributions and their review, in the browser."""

from playwright.sync_api import expect

from leafid.demo.drawings import draw
from tests import harness
from tests.harness import ADMIN, ADMIN_TOKEN, eventually, leaf
from tests.web.steps import (
    HEART,
    OVAL,
    STAR,
    admin_get,
    confirm,
    contribute,
    go,
    identify,
    join,
    manage,
    press,
    saved,
    toast,
)


def decide(server, contribution_id, decision, **json):
    server.client.post(
        f"/admin/contributions/{contribution_id}/{decision}", json=json, headers=ADMIN
    ).raise_for_status()


def test_sending_a_photo_again_says_what_has_become_of_it(visit, server):
    page, _ = join(visit, server, "contribute")
    identify(page, leaf(OVAL, 50))
    contribute(page, OVAL)
    expect(toast(page)).to_contain_text("Your photo is waiting for review")
    contribute(page, HEART)
    expect(toast(page)).to_have_text(f"You had sent this photo before. It now waits for review as {HEART}.")
    decide(server, 1, "accept", species=OVAL)
    contribute(page, HEART)
    expect(toast(page)).to_have_text(f"You had sent this photo before. It was accepted as {OVAL}.")

    press(page, "New leaf")
    identify(page, leaf(OVAL, 51))
    contribute(page, OVAL)
    decide(server, 2, "reject", reason="Blurred")
    contribute(page, OVAL)
    expect(toast(page)).to_have_text("You had sent this photo before. It was rejected: Blurred")
    press(page, "Contribute")
    page.locator("[name=species]").fill(STAR)
    press(page, "Send for review")
    expect(page.get_by_role("alert")).to_contain_text("already been rejected. The reason: Blurred")


def test_a_slow_upload_shows_its_progress_and_cancel_ends_it(visit, server):
    page, _ = join(visit, server, "contribute")
    identify(page, saved(draw(OVAL, 50, size=(1600, 1200)).rgb, "BMP"))
    session = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 50_000}
    session.send("Network.enable")
    session.send("Network.emulateNetworkConditions", slow)
    press(page, "Contribute")
    page.locator("[name=species]").fill(OVAL)
    press(page, "Send for review")
    progress = page.get_by_role("progressbar", name="Sent so far")
    eventually(lambda: 0 < progress.evaluate("bar => bar.value") < 1)
    with page.expect_event("requestfailed"):
        confirm(page, "Cancel")
    expect(toast(page)).to_have_text("Cancelled. The photo was not sent.")

    session.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": -1})
    go(page, "My photos")
    expect(page.get_by_text("None yet")).to_be_visible()
    expect(page.get_by_role("list", name="Not sent yet")).to_have_count(0)
    assert admin_get(server, "contributions")["total"] == 0


def test_a_volunteer_sends_what_they_do_not_know_and_learns_each_outcome(visit, server):
    volunteer, _ = join(visit, server, "contribute")
    identify(volunteer, leaf(STAR, 50), leaf(STAR, 51), leaf(STAR, 52))
    press(volunteer, "Contribute")
    volunteer.get_by_label("I don't know").check()
    volunteer.get_by_label("Accession number").fill("1987-12")
    volunteer.get_by_label("Note for the curator").fill("By the north gate")
    confirm(volunteer, "Send for review")
    for number in (1, 2):
        press(volunteer, f"Show photo {number}")
        contribute(volunteer, HEART)

    curator = manage(visit, server, "phone")
    go(curator, "Review")
    cards = curator.locator(".contribution")
    for text in ("Species not known", "1987-12", "By the north gate"):
        expect(cards.first).to_contain_text(text)
    press(cards.first, "Name it")
    curator.get_by_label("Species").fill(STAR)
    confirm(curator, "Accept")
    press(cards.nth(1), "Reject")
    curator.get_by_label("Reason").fill("That is no heart")
    confirm(curator, "Reject")
    assert admin_get(server, "references/7")["specimen_id"] == "1987-12"

    go(volunteer, "My photos")
    own = volunteer.get_by_role("list", name="Your contributions").get_by_role("listitem")
    expect(own).to_contain_text(
        ["Waiting for review", "The curator says: That is no heart", f"In the library as {STAR}"]
    )


def test_a_double_click_or_a_second_enter_accepts_one_contribution(visit, server):
    for seed in range(50, 54):
        harness.contribute(server.client, ADMIN_TOKEN, OVAL, leaf(OVAL, seed))
    page = manage(visit, server)
    go(page, "Review")
    outcomes = page.locator(".contribution").get_by_role("status")
    page.get_by_role("button", name="Accept").first.dblclick()
    expect(outcomes).to_have_count(1)
    page.get_by_role("button", name="Accept").first.click()
    expect(outcomes).to_have_count(2)
    page.mouse.down()  # the second click of a slow hand, after the answer
    page.mouse.up()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Accept")).to_have_count(2)
    page.reload()
    expect(page.locator(".contribution")).to_have_count(2)
    assert admin_get(server, "contributions?state=accepted")["total"] == 2


def test_the_card_shows_what_accepting_publishes_and_what_the_agreement_is_worth(visit, server):
    photo = saved(draw(STAR, 50, size=(1600, 1200)).rgb)
    harness.contribute(server.client, ADMIN_TOKEN, STAR, photo, author="Survey team", licence="CC BY 4.0")
    volunteer, _ = join(visit, server, "contribute")
    identify(volunteer, leaf(STAR, 51))
    contribute(volunteer, STAR)

    page = manage(visit, server)
    go(page, "Review")
    independent, suggested = (page.locator(".contribution").nth(at) for at in (0, 1))
    expect(independent.locator("dd")).to_have_text(["Survey team", "CC BY 4.0"])
    expect(independent).to_contain_text("Same species first")
    expect(suggested).to_contain_text("the name was leafid's own guess")
    expect(suggested).not_to_contain_text("Same species first")
    press(independent, "Enlarge")
    expect(page.get_by_alt_text("as it was taken")).to_have_js_property("naturalWidth", 1280)
    confirm(page, "Close")

    harness.contribute(server.client, ADMIN_TOKEN, STAR, photo, author="Another team")
    press(independent, "Accept")
    expect(toast(page)).to_contain_text("has changed")
    expect(independent).to_contain_text("Another team")
    assert admin_get(server, "contributions")["total"] == 2
