"""The manual's links lead somewhere, and its lists keep up with the code."""

import re
from pathlib import Path

import pytest

from leafid.cli.main import COMMANDS
from leafid.core.measuring import Flag
from leafid.core.settings import PREFIX, Settings

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "training" / "README.md"])


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken


def test_every_setting_flag_and_command_is_in_the_manual():
    settings = re.findall(rf"^\| `{PREFIX}(\w+)`", text_of("docs/deployment.md"), re.MULTILINE)
    assert {name.lower() for name in settings} == set(Settings.model_fields)
    assert not [flag for flag in Flag if f"`{flag}`" not in text_of("docs/measuring.md")]
    manual = "".join(map(text_of, ROOT.glob("docs/*.md")))
    assert not [command for command in COMMANDS if f"leafid {command}" not in manual]
