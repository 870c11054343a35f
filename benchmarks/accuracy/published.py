"""Our measurements of Flavia's scans beside the rows that Lakshika and Talagala published."""

import csv

import numpy as np

from benchmarks.accuracy.scenes import only_leaf
from leafid.traits.catalogue import PAPER_TRAITS

FIRST_ROWS = {1123: 1, 1268: 73, 2347: 1219, 2424: 1296, 2547: 1358, 3511: 568, 3566: 1852}
"""Files and rows run in step from these starting points."""


def differences(data, *, paper):
    """For each trait, the relative difference of each scan in `data`/flavia-scans from its published row."""
    with (data / "feature-tables" / "flavia.csv").open(encoding="utf-8-sig") as file:
        table = {int(row["id"]): row for row in csv.DictReader(file)}
    found = {trait.name: [] for trait in PAPER_TRAITS if trait.group == "shape"}
    for path in sorted((data / "flavia-scans").glob("*/*.jpg")):
        first = max(number for number in FIRST_ROWS if number <= int(path.stem))
        row = table[FIRST_ROWS[first] + int(path.stem) - first]
        ours = only_leaf(path.read_bytes(), paper=paper).traits
        for trait in PAPER_TRAITS:
            if trait.name in found:
                found[trait.name].append(ours[trait.name] / float(row[trait.paper_column]) - 1)
    return {name: np.array(values) for name, values in found.items()}
