"""Invitations, revoked keys and signing out, in the browser."""

import pytest
from playwright.sync_api import expect

from leafid.demo.drawings import write_library
from tests.harness import ADMIN, leaf
from tests.web.steps import (
    HEART,
    OVAL,
    choose,
    confirm,
    expect_loaded,
    go,
    hang,
    identify,
    kept_on_device,
    manage,
    new_key,
    press,
    ranking,
    sign_in,
)


def test_an_invitation_opens_a_private_library_until_its_key_is_revoked(visit, closed_server):
    curator = manage(visit, closed_server, "phone")
    go(curator, "Keys")
    curator.get_by_label("Who or what will use it").fill("school class")
    curator.get_by_label("Role").select_option("identify")
    press(curator, "Make a key")
    expect_loaded(curator.get_by_alt_text("The invitation as a QR code"))
    link = curator.get_by_label("Invitation link").input_value()
    confirm(curator, "Close")

    visitor = visit(link, "phone")
    expect(
        visitor.get_by_text("You are invited to identify leaves with this library, as school-class")
    ).to_be_visible()
    assert "leafid_" not in visitor.url
    press(visitor, "Accept the invitation")
    identify(visitor, leaf(OVAL, 50))
    expect(ranking(visitor).first).to_have_text(OVAL)

    press(curator, "Revoke school-class")
    confirm(curator, "Revoke")
    expect(curator.get_by_role("listitem").filter(has_text="school-class")).to_contain_text("Revoked")
    go(visitor, "Species")
    expect(visitor.get_by_role("main")).to_contain_text("The key that was used here has been revoked")
    expect(visit(link).get_by_text("That key is not known here, or it has been revoked")).to_be_visible()
    assert link.rpartition("/")[2] not in closed_server.log()


def test_a_curator_whose_key_is_revoked_is_told_so_and_sees_no_more(visit, server):
    made = new_key(server, "admin")
    page = manage(visit, server, key=made["key"])
    go(page, "Pictures")
    press(page, "Relabel")
    server.client.post(f"/admin/keys/{made['name']}/revoke", headers=ADMIN).raise_for_status()
    page.keyboard.press("Enter")
    for _ in range(2):
        expect(page.get_by_role("main")).to_contain_text("The key that was used here has been revoked")
        expect(page.locator("img.frame, dialog")).to_have_count(0)
        page.reload()
    sign_in(page)
    expect(page.locator(".tile")).to_have_count(6)


@pytest.mark.parametrize("remembered", [False, True])
def test_signing_out_clears_every_tab_and_the_device(visit, closed_server, tmp_path, remembered):
    write_library(tmp_path, per_species=4, species=[OVAL, HEART])
    first = visit(f"{closed_server.url}/#/manage", service_workers="allow")
    first.get_by_label("Remember on this device").set_checked(remembered)
    sign_in(first)
    expect(first.get_by_role("button", name="Sign out")).to_be_visible()
    first.evaluate("navigator.serviceWorker.ready.then(() => {})")
    looking, uploading = first.context.new_page(), first.context.new_page()
    for tab, address in ((looking, "manage/pictures"), (uploading, "manage")):
        tab.goto(f"{closed_server.url}/#/{address}")
        if not remembered:
            sign_in(tab)
    expect_loaded(looking.locator("img.frame").first)
    press(looking, "Enlarge")
    choose(uploading, "Choose a folder", tmp_path)
    hang(uploading, "**/admin/references", after=1)
    confirm(uploading, "Add them")
    expect_loaded(uploading.locator("img.frame").first)
    go(first, "Identify")
    identify(first, leaf(OVAL, 50))
    expect_loaded(first.locator(".candidate img").first)
    assert kept_on_device(first)["addresses"] == []

    go(first, "Manage")
    press(first, "Sign out")
    for tab in (first, looking, uploading):
        expect(tab.get_by_label("Admin token")).to_be_visible()
        expect(tab.locator("img.frame, dialog")).to_have_count(0)
        assert kept_on_device(tab) == {"addresses": [], "records": 0, "items": 0}
    first.go_back()
    expect(first.get_by_role("heading", name="This library is private")).to_be_visible()
