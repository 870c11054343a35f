"""The genera of vascular plants and their families, after Jin and Qian (2022). See docs/credits.md."""

import csv
import gzip
import re
from functools import cache
from importlib.resources import files

HYBRID = "×"

_GENUS = re.compile(r"(?:× )?[A-Z][a-zë-]+(?= |$)")


@cache
def families() -> dict[str, str]:
    """By genus. The first call takes about 50 ms."""
    text = gzip.decompress((files("leafid.names") / "genera.csv.gz").read_bytes()).decode()
    return {row["genus"]: row["family"] for row in csv.DictReader(text.splitlines())}


def genus_of(name: str) -> str:
    """The first word of a name that is written as a botanical one."""
    found = _GENUS.match(name)
    return found[0] if found else ""


def family_of(name: str) -> str | None:
    """By the first word of a species' name."""
    return families().get(genus_of(name).removeprefix(f"{HYBRID} ").replace("ë", "e"))


def known_genus(name: str) -> str | None:
    """None for a name such as `Red oak`, whose first word is no genus."""
    return genus_of(name) if family_of(name) else None
