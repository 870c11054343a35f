"""The traits in words, from their table.

`python -m leafid.traits.manual > docs/traits.md` writes that page, and `--full` prints every definition.
"""

import argparse
import textwrap
from dataclasses import replace
from itertools import groupby

from leafid.traits.catalogue import HARMONICS, TRAITS, Trait

_PAGE_PREFACE = """# Traits

These are the 52 features of Lakshika and Talagala, with the blade, damage, margin and outline added.
`python -m leafid.traits.manual --full` prints every formula, threshold and published column name, and
`GET /traits` gives the formulas too. Sizes have a second column that ends in `_mm` or `_mm2`. Traits
marked † are unstable: compare them between groups, not between two leaves.
"""

_SUMMARIES = {
    "shape": """These describe the blade: the stalk is removed, holes are closed, and the leaflets of a
compound leaf are one blade.""",
    "blade": """The petiole of a compound leaf ends at the first leaflets. One under about a twentieth of the
leaf's length may count as blade.""",
    "damage": """Gaps enclosed by overlapping lobes count as holes. A small network estimates the margin loss,
and errs low, since it cannot see a straight cut or a missing leaflet. Discoloured tissue differs from the
leaf's own greenest, so variegation and gloss count, but not a leaf that has yellowed evenly.""",
    "margin": """Teeth and lobes are counted by their sinuses (Ellis et al. 2009). A wavy margin may count as
toothed, and a count in doubt is empty.""",
    "texture": "These are Haralick's features of the blade.",
    "colour": """Colour and texture depend on light and sharpness. The published tables take both over the
whole frame, so they cannot be compared with these.""",
    "scagnostics": """Wilkinson's measures treat the outline as a scatter plot. Each has a `_contour` and a
`_polar` column.""",
    "outline": """These count where the outline is farthest from its centroid and nearest to it, and correlate
its x and y as it lies in the picture.""",
    "fourier": """These elliptic Fourier coefficients (Kuhl and Giardina 1982) describe the upright
[outline](measuring.md#outlines), whatever its size.""",
}

_TABULATED = ("shape", "blade", "damage", "margin")
"""The groups whose formulas stand on the page. Of the others it gives the names."""

_PREFACE = """# Traits in full

The 52 features of Lakshika and Talagala, *Computer-aided Interpretable Features for Leaf Image
Classification*, with the blade and petiole, damage, the margin and the outline's Fourier coefficients.

- A trait in `px` or `px²` has a second column, ending in `_mm` or `_mm2`, that is filled when the scale is
  known. That column does not depend on resolution.
- *Depends on* lists which of rotation, position and resolution change a trait of one and the same leaf.
  *Unstable* traits can move far when the outline changes slightly: compare them between groups, not between
  two leaves.
- *Published as* is the column in the authors' tables, in their spelling. Where their text and those
  tables disagree on a shape formula, the tables are followed.
"""

_GROUP_NOTES = {
    "shape": """
Of the blade: the stalk is removed and holes are closed. The leaflets of a compound leaf are one blade. The
smallest rectangle around an angular or nearly round blade need not follow the midrib; `blade_length` and
`blade_width` follow the petiole. Where several rectangles are about equally small, their sides are averaged.
""",
    "blade": """
The petiole of a compound leaf ends at the first leaflets. The midrib is found from the veins and the
symmetry; a square or a disk has none. The width is the greatest sum of the distances from the midrib to each
side, at places no further apart than half of it.
""",
    "damage": """
Gaps enclosed by overlapping lobes or leaflets count as holes. A small network restores the intact outline
from the damaged one. It leaves a gap alone that could be a sinus, and cannot see a missing leaflet or a
straight cut, so the estimate errs low. It is empty for overlapping leaves, and with `--paper`.

Discoloured is what differs from the leaf's own greenest tissue: by 24° of hue towards yellow and brown in
CIELAB, or by having under a quarter of its chroma. Veins are passed over. Variegation and white gloss count
too, so use soft light and a backdrop without colour.
A leaf that has yellowed evenly has nothing to differ from.
""",
    "margin": """
Teeth and lobes are counted by their sinuses. One between lobes goes in by a quarter of the way to the midrib
(Ellis et al. 2009) or a tenth of the way to the base, and by 4% of the blade's length. A tooth's is at least
1 px and 0.25% of that length deep. Teeth count where they stand in series along 29% of the outline, or four
are 1.5% of the length deep; where a rough edge or small leaflets leave that in doubt, the count is empty.
Bites are not counted. Leaflets that overlap count as one. All three are empty for overlapping leaves, and
with `--paper`.
""",
    "fourier": """
Elliptic Fourier coefficients (Kuhl and Giardina 1982, from pyefd) of the outline,
which starts at the base and stands upright. Its unit is the radius of the circle with the blade's area, so
neither size nor rotation changes them. Normalising by the first ellipse would lose which end is the base.
""",
    "texture": """
Haralick's features, from mahotas. h is the co-occurrence matrix of neighbouring grey levels a and b, both on
the blade; the four directions are averaged. The blade is first turned onto its own axes and reduced to an
area of 40,000 pixels, with a Gaussian blur of 0.6 of such a pixel.
A smaller blade keeps its size, and its texture then depends on resolution.
""",
    "colour": """
Colour and texture depend on the light and on the sharpness of the picture. The published tables take both
over the whole frame, so their values cannot be compared with these.
""",
    "scagnostics": """
Wilkinson's measures of a scatter plot, of 2000 evenly spaced points of the outline: as x and y along the
blade's own axes (`_contour`), and as angle and radius about its centroid (`_polar`). The points are binned
into hexagonal cells. *Tree* is the cells' minimum spanning tree, q10, q50 and q90 are quantiles of its edge
lengths, and c = 0.7 + 0.3 / (1 + (points / 500)²).

All of them jump when an outline comes to fill more than 250 cells, because the grid is then halved. A nearly
round blade has no firm axes, which makes `monotonic` unstable too. On a smooth outline `skinny` is noise.
""",
    "outline": """
The radius is the distance from the centroid.
""",
}


def _rows(traits: list[Trait]) -> list[Trait]:
    """The first harmonic stands for all."""
    if traits[0].group != "fourier":
        return traits
    return [
        replace(
            trait,
            name=f"{trait.name}` … `{trait.name[:-1]}{HARMONICS}",
            formula=trait.formula.replace("1t", "nt"),
        )
        for trait in traits[:4]
    ]


def _label(trait: Trait) -> str:
    return f"`{trait.name.removesuffix('_contour')}`{'†' * trait.unstable}"


def _section(group: str, traits: list[Trait]) -> str:
    """A scagnostic is named once for its two columns."""
    if group in _TABULATED:
        rows = [f"| {_label(trait)} | {trait.formula} |" for trait in traits]
        return "\n".join([_wrapped(_SUMMARIES[group]), "", "| Column | Definition |", "|---|---|", *rows])
    names = ", ".join(_label(trait) for trait in _rows(traits) if not trait.name.endswith("_polar"))
    return _wrapped(f"{_SUMMARIES[group]} The names are {names}.")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False)


def page() -> str:
    """The text of docs/traits.md."""
    groups = groupby(TRAITS, lambda trait: trait.group)
    sections = [f"## {group.title()}\n\n{_section(group, list(traits))}\n" for group, traits in groups]
    return "\n".join([_PAGE_PREFACE, *sections])


def definitions() -> str:
    """Every trait's unit, formula and published name, in Markdown."""
    lines = [_PREFACE]
    for group, traits in groupby(TRAITS, lambda trait: trait.group):
        lines += [f"## {group.title()}", _GROUP_NOTES[group]]
        lines += ["| Column | Unit | Formula | Depends on | Published as |", "|---|---|---|---|---|"]
        for trait in _rows(list(traits)):
            depends = ", ".join(trait.depends_on + ("*unstable*",) * trait.unstable)
            published = f"`{trait.paper_column}`" if trait.paper_column else ""
            lines.append(f"| `{trait.name}` | {trait.unit} | {trait.formula} | {depends} | {published} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m leafid.traits.manual")
    parser.add_argument("--full", action="store_true", help="print every definition, not docs/traits.md")
    print(definitions() if parser.parse_args().full else page(), end="")
