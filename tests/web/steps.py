"""What a user does on the page."""

import io
import itertools
import math
import secrets
import time

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from leafid.demo.drawings import draw
from tests.harness import ADMIN, ADMIN_TOKEN

OVAL, HEART, STAR = "Drawn oval", "Drawn heart", "Drawn star"


def saved(rgb, format="JPEG", **options):
    stream = io.BytesIO()
    Image.fromarray(rgb).save(stream, format, **options)
    return stream.getvalue()


def side_by_side(*species, size=(640, 480)):
    """The drawings, and their pixels joined from left to right."""
    drawings = [draw(name, 50, size=size, backdrop=(240, 240, 240)) for name in species]
    return drawings, np.hstack([drawing.rgb for drawing in drawings])


def new_key(server, role):
    """Under a name of its own, since keys outlast the reset of a shared server."""
    asked = {"name": f"{role}-{secrets.token_hex(3)}", "role": role}
    return server.client.post("/admin/keys", json=asked, headers=ADMIN).json()


def admin_get(server, path):
    return server.client.get(f"/admin/{path}", headers=ADMIN).json()


def counts(server):
    """Of references, by species."""
    return {one["name"]: one["references"] for one in admin_get(server, "species")["species"]}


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


def confirm(page, name):
    """Press a dialog's button, and wait until the dialog has gone."""
    press(page.get_by_role("dialog"), name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def toast(page):
    return page.locator("#toast")


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.get_by_role("navigation").locator("[aria-current]", has_text=name)).to_be_visible()
    expect(page.locator("main:not([inert])")).to_be_visible()


def sign_in(page, key=ADMIN_TOKEN):
    page.locator("[name=key]").fill(key)
    page.keyboard.press("Enter")


def manage(visit, server, screen="desktop", key=ADMIN_TOKEN, **options):
    """A curator's page, signed in."""
    page = visit(f"{server.url}/#/manage", screen, **options)
    sign_in(page, key)
    expect(page.get_by_role("button", name="Choose a folder")).to_be_visible()
    return page


def join(visit, server, role, screen="phone", **options):
    """The page of someone who has accepted an invitation, and that invitation."""
    invitation = new_key(server, role)
    page = visit(invitation["url"], screen, **options)
    press(page, "Accept the invitation")
    expect(page.get_by_role("heading", name="Welcome")).to_have_count(0)
    return page, invitation


def contribute(page, species, key=None):
    press(page, "Contribute")
    page.locator("[name=species]").fill(species)
    if key:
        page.get_by_label("Contributor key").fill(key)
    confirm(page, "Send for review")


def hang(page, address, *, after=0, times=math.inf):
    """Leave requests unanswered, once `after` of them have passed. Returns the list that they gather in."""
    held, numbers = [], itertools.count()
    page.route(
        address, lambda route: held.append(route) if 0 <= next(numbers) - after < times else route.fallback()
    )
    return held


def spot(element, x, y):
    """A place in an element, from fractions of it to the page's pixels."""
    box = element.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def swipe(page, start, end):
    """Drag with a finger that rests before it lifts. After a fling, the next tap would only end that."""
    session = page.context.new_cdp_session(page)
    for kind, points, seconds_ago in (
        ("touchStart", [start], 0.4),
        ("touchMove", [end], 0.2),
        ("touchEnd", [], 0),
    ):
        touches = [{"x": x, "y": y} for x, y in points]
        event = {"type": kind, "touchPoints": touches, "timestamp": time.time() - seconds_ago}
        session.send("Input.dispatchTouchEvent", event)


def crop_to_half(page, half):
    """`half` is 0 for the left and 1 for the right."""
    press(page, "Crop")
    picker = page.get_by_role("application")
    drag(page, spot(picker, (0.005, 0.995)[half], 0.01), spot(picker, 0.5, 1))
    with page.expect_response("**/identify"):
        confirm(page, "Use this box")
    expect(page.locator(".ranking")).to_be_visible()


def expect_loaded(image):
    image.scroll_into_view_if_needed()
    expect(image).not_to_have_js_property("naturalWidth", 0)


def kept_on_device(page):
    """The cached addresses besides the page's own files, and how much IndexedDB and the web storage hold."""
    return page.evaluate(
        """async () => {
            const done = (asked) => new Promise((resolve) => (asked.onsuccess = () => resolve(asked.result)));
            const addresses = [];
            for (const name of await caches.keys()) {
                const requests = await (await caches.open(name)).keys();
                addresses.push(...requests.map(({ url }) => new URL(url).pathname));
            }
            const database = await done(indexedDB.open("leafid"));
            let records = 0;
            for (const name of database.objectStoreNames) {
                records += await done(database.transaction(name).objectStore(name).count());
            }
            return {
                addresses: addresses.filter((path) => path !== "/" && !path.startsWith("/static/")),
                records,
                items: sessionStorage.length + localStorage.length,
            };
        }"""
    )
