"""A report's pages in a real browser."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

WIDTHS_PX = (1000, 1280, 1440)
SCROLLBAR_PX = 17
CLIPPED = """(scrollbar) => {
  document.body.style.marginRight = `${scrollbar}px`;
  for (const folded of document.querySelectorAll("details")) folded.open = true;
  for (const more of document.querySelectorAll(".more")) more.click();
  const spills = (element) => element.scrollWidth > element.clientWidth + 1;
  const clipped = (table) => {
    const box = table.getBoundingClientRect(), frame = table.parentElement.getBoundingClientRect();
    const outside = box.right > Math.min(frame.right + 1, innerWidth) || box.bottom > frame.bottom + 1;
    return outside || [...table.querySelectorAll("th, td")].some(spills);
  };
  const names = [...document.querySelectorAll("table")].filter(clipped).map((t) => t.parentElement.ariaLabel);
  return spills(document.documentElement) ? [...names, "the page"] : names;
}"""


@contextmanager
def browser_page():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1440, "height": 900})


def clipped_tables(folder):
    """The file, the window's width and the title of each table that cannot be seen whole, once unfolded."""
    found = []
    with browser_page() as page:
        for file in sorted(folder.glob("*.html")):
            page.goto(file.as_uri())
            assert page.locator("table").count()
            for width in WIDTHS_PX:
                page.set_viewport_size({"width": width, "height": 900})
                found += [(file.name, width, title) for title in page.evaluate(CLIPPED, SCROLLBAR_PX)]
    return found
