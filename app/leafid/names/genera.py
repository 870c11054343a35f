"""The genera of vascular plants and their families, after Jin and Qian (2022). See docs/credits.md."""

import csv
import gzip
from functools import cache
from importlib.resources import files

from leafid.names.scientific import HYBRID, genus_of


@cache
def _families() -> dict[str, str]:
    text = gzip.decompress((files("leafid.names") / "genera.csv.gz").read_bytes()).decode()
    return {row["genus"]: row["family"] for row in csv.DictReader(text.splitlines())}


def family_of(name: str) -> str | None:
    """By the first word of a species' name."""
    return _families().get(genus_of(name).removeprefix(f"{HYBRID} ").replace("ë", "e"))


def known_genus(name: str) -> str | None:
    """None for a name such as `Red oak`, whose first word is no genus."""
    return genus_of(name) if family_of(name) else None
