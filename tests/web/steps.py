"""What a user does on the page."""

from playwright.sync_api import expect

from tests.harness import ADMIN_TOKEN


def upload(data, name="leaf.jpg"):
    return {"name": name, "mimeType": "image/jpeg", "buffer": data}


def choose(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def identify(page, *pictures):
    """Choose photos, wait until the page shows the outcome, and return the service's response."""
    with page.expect_response("**/identify") as response:
        choose(page, "Choose photos", [upload(data) for data in pictures])
    expect(page.locator(".verdict:not(.waiting)")).to_be_visible()
    return response.value


def ranking(page):
    return page.get_by_role("list", name="Ranking").locator(".latin")


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def sign_in(page, key=ADMIN_TOKEN):
    page.locator("[name=key]").fill(key)
    page.keyboard.press("Enter")


def expect_loaded(image):
    image.scroll_into_view_if_needed()
    expect(image).not_to_have_js_property("naturalWidth", 0)
