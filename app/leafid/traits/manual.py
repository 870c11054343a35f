"""`python -m leafid.traits.manual > docs/traits.md` writes that page from the table of traits."""

from itertools import groupby

from leafid.traits.catalogue import TRAITS

_PREFACE = """# Traits

The 52 features of Lakshika and Talagala, *Computer-aided Interpretable Features for Leaf Image
Classification*, and five more of the blade and petiole. [Measuring](measuring.md) says how to get them.
This page is the output of `python -m leafid.traits.manual`.

- A trait in `px` or `px²` has a second column, ending in `_mm` or `_mm2`, that is filled when the scale is
  known. That column does not depend on resolution.
- *Depends on* lists which of rotation, position and resolution change a trait of one and the same leaf.
  *Unstable* traits can move far when the outline changes slightly: compare them between groups, not between
  two leaves.
- *Published as* is the column in the authors' tables, in their spelling. Where the paper's text and those
  tables disagree on a shape formula, the tables are followed.
"""

_GROUP_NOTES = {
    "shape": """
Of the blade: the stalk is removed and holes are closed. The leaflets of a compound leaf are one blade. The
smallest rectangle around an angular or nearly round blade need not follow the midrib; `blade_length` and
`blade_width` follow the petiole. Where several rectangles are about equally small, their sides are averaged.
""",
    "blade": """
Gaps enclosed by overlapping lobes or leaflets count as holes. The petiole of a compound leaf ends at the
first leaflets. The midrib is found from the veins and the symmetry; a square or a disk has none. The width is
the sum of the furthest distances from the midrib to each side.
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


def page() -> str:
    """The text of docs/traits.md."""
    lines = [_PREFACE]
    for group, traits in groupby(TRAITS, lambda trait: trait.group):
        lines += [f"## {group.title()}", _GROUP_NOTES[group]]
        lines += ["| Column | Unit | Formula | Depends on | Published as |", "|---|---|---|---|---|"]
        for trait in traits:
            depends = ", ".join(trait.depends_on + ("*unstable*",) * trait.unstable)
            published = f"`{trait.paper_column}`" if trait.paper_column else ""
            lines.append(f"| `{trait.name}` | {trait.unit} | {trait.formula} | {depends} | {published} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
