"""The one table of traits: it orders the CSV, and feeds the OpenAPI schema and docs/traits.md.

Importing this is cheap: NumPy is not loaded.
"""

from dataclasses import dataclass

VERSION = "traits-3"
"""Changes whenever a trait of the same picture would."""


@dataclass(frozen=True)
class Trait:
    name: str
    group: str
    unit: str
    formula: str
    paper_column: str | None
    """Its column in the tables of Lakshika and Talagala; None for a trait that is not one of their 52."""
    depends_on: tuple[str, ...] = ()
    """Which of "rotation", "position" and "resolution" change it, for one and the same leaf."""
    unstable: bool = False
    """A slight change of the outline can move it far."""
    optional: bool = False
    """Its cell is empty where it cannot be measured."""

    @property
    def metric_name(self) -> str | None:
        """The column that holds it in millimetres, for a trait that is measured in pixels."""
        suffix = {"px": "_mm", "px²": "_mm2"}.get(self.unit)
        return suffix and self.name + suffix

    @property
    def power(self) -> int:
        """1 for a length, 2 for an area, 0 for anything that has no scale."""
        return {"px": 1, "px²": 2}.get(self.unit, 0)


def _size(name: str, unit: str, formula: str, column: str) -> Trait:
    return Trait(name, "shape", unit, formula, column, ("resolution",))


def _ratio(name: str, formula: str, column: str) -> Trait:
    return Trait(name, "shape", "ratio", formula, column)


def _centre(axis: str, edge: str) -> Trait:
    formula = f"Centroid of the blade, from the {edge} edge"
    return Trait(f"centre_{axis}", "shape", "px", formula, f"c{axis}", ("position", "resolution"))


_SHAPE = (
    _size("area", "px²", "Area of the blade, its holes closed", "area"),
    _size("perimeter", "px", "Length of the blade's outer outline", "perimeter"),
    _size("length", "px", "Long side of the smallest rectangle around the blade", "physiological_length"),
    _size("width", "px", "Short side of that rectangle", "physiological_width"),
    _size("diameter", "px", "Greatest distance between two points of the outline", "diameter"),
    _size("equivalent_diameter", "px", "√(4·area / π)", "equivalent_diameter"),
    _centre("x", "left"),
    _centre("y", "top"),
    _ratio("eccentricity", "√(1 − b²/a²) of the ellipse with the blade's second moments", "eccentriciry"),
    _ratio("aspect_ratio", "width / length", "aspect_ratio"),
    _ratio("circularity", "4π·area / perimeter²", "circularity"),
    _ratio("compactness", "perimeter² / area", "compactness"),
    _ratio("rectangularity", "area / (length·width)", "rectangularity"),
    _ratio("narrow_factor", "diameter / width", "NF"),
    _ratio("perimeter_ratio_diameter", "perimeter / diameter", "Perimeter_ratio_diameter"),
    _ratio("perimeter_ratio_width", "perimeter / width", "Perimeter_ratio_length"),
    _ratio("perimeter_ratio_length_width", "perimeter / (length + width)", "Perimeter_ratio_lw"),
    _ratio("perimeter_convexity", "Perimeter of the convex hull / perimeter", "perimeter_convexity"),
    _ratio("area_convexity", "(area of the convex hull − area) / area", "area_convexity"),
    _ratio("area_ratio_convexity", "area / area of the convex hull (solidity)", "area_ratio_convexity"),
    Trait(
        "convex_points",
        "shape",
        "count",
        "Corners of the convex hull, simplified to within 0.25% of the diameter",
        "No_of_Convex_points",
        unstable=True,
    ),
)


def _own(group: str, name: str, unit: str, formula: str, *, optional: bool = True) -> Trait:
    """One that Lakshika and Talagala do not have."""
    depends_on = ("resolution",) if unit.startswith("px") or group == "margin" else ()
    return Trait(name, group, unit, formula, None, depends_on, optional=optional)


_BLADE = (
    _own(
        "blade",
        "blade_length",
        "px",
        "Along the midrib's curve, from base to apex; empty if no midrib is found",
    ),
    _own("blade", "blade_width", "px", "Extent of the blade across the midrib; empty without one"),
    _own("blade", "petiole_length", "px", "Length of the stalk along its curve; empty if none is seen"),
    _own("blade", "petiole_area", "px²", "Area of the stalk; empty if none is seen"),
)
AXIS_TRAITS = ("blade_length", "blade_width", "petiole_length")
"""The lengths of the midrib, of the line across it, and of the petiole."""

_DAMAGE = (
    _own("damage", "area_without_holes", "px²", "area − hole_area", optional=False),
    _own("damage", "hole_area", "px²", "Area of the backdrop that the blade encloses", optional=False),
    _own("damage", "hole_count", "count", "Number of those holes", optional=False),
    _own("damage", "hole_percent", "%", "100·hole_area / area", optional=False),
    _own(
        "damage",
        "estimated_margin_loss",
        "px²",
        "Estimate: area between the outline and the restored intact one",
    ),
    _own("damage", "estimated_margin_loss_percent", "%", "Estimate: 100·that loss / (area + that loss)"),
    _own(
        "damage", "discoloured_area", "px²", "Area that is yellow, brown or grey; empty if no tissue is green"
    ),
    _own("damage", "discoloured_percent", "%", "100·discoloured_area / area"),
)

_MARGIN = (
    _own("margin", "tooth_count", "count", "Number of teeth; empty for a blade under 300 px long"),
    _own("margin", "tooth_height", "px", "Mean depth of their sinuses, from the line between two tips"),
    _own("margin", "lobe_count", "count", "Lobes or leaflets, 1 if undivided; empty under 60 px"),
)

OUTLINE_POINTS, HARMONICS = 200, 24
_FOURIER = tuple(
    _own(
        "fourier",
        f"efd_{letter}{harmonic}",
        "ratio",
        f"Coefficient of {term}({harmonic}t) in {axis}",
        optional=False,
    )
    for harmonic in range(1, HARMONICS + 1)
    for letter, axis, term in (("a", "x", "cos"), ("b", "x", "sin"), ("c", "y", "cos"), ("d", "y", "sin"))
)
FOURIER_TRAITS = tuple(trait.name for trait in _FOURIER)

_TEXTURE = tuple(
    Trait(f"texture_{name}", "texture", unit, formula, column)
    for name, unit, formula, column in (
        ("contrast", "grey level²", "Σ (a − b)²·h(a, b)", "contrast"),
        ("correlation", "ratio", "(Σ a·b·h(a, b) − μ²) / σ²", "correlation_texture"),
        ("inverse_difference_moment", "ratio", "Σ h(a, b) / (1 + (a − b)²)", "inverse_difference_moments"),
        ("entropy", "bit", "−Σ h(a, b)·log₂ h(a, b)", "entropy"),
    )
)

_COLOUR = tuple(
    Trait(
        f"{prefix}_{channel}",
        "colour",
        "sRGB level, 0–255",
        f"{statistic} of the {channel} channel over the blade, without its holes and rim",
        f"{prefix.title()}_{channel[0].upper()}_val",
    )
    for prefix, statistic in (("mean", "Mean"), ("std", "Standard deviation"))
    for channel in ("red", "green", "blue")
)

_SCAGNOSTICS = tuple(
    Trait(f"{name}_{plot}", "scagnostics", "ratio", formula, f"{name.title()}_{plot}", (), unstable)
    for plot in ("contour", "polar")
    for name, formula, unstable in (
        ("outlying", "Length of the tree edges at outliers / length of the tree", True),
        ("skewed", "1 − c·(1 − (q90 − q50) / (q90 − q10))", True),
        ("clumpy", "Largest 2·(share of points in the lesser cluster)·(1 − its longest edge / gap)", True),
        ("sparse", "c·q90", False),
        ("striated", "Share of tree edges that run on nearly straight at both ends", False),
        ("convex", "c·area of the alpha shape / area of the convex hull", True),
        ("skinny", "1 − √(4π·area) / perimeter, of the alpha shape", True),
        ("stringy", "(nodes of degree 2 / nodes of degree 2 or more)³", True),
        ("monotonic", "Squared correlation of the cells, weighted by their counts", False),
    )
)

_OUTLINE = (
    *(
        Trait(
            f"{name}_points",
            "outline",
            "count",
            f"Separate places where the radius reaches its {extreme}, to within 2% of the greatest radius",
            column,
            unstable=True,
        )
        for name, extreme, column in (
            ("max", "maximum", "No_of_max_ponits"),
            ("min", "minimum", "No_of_min_points"),
        )
    ),
    Trait(
        "contour_correlation",
        "outline",
        "ratio",
        "Pearson correlation of the outline's x and y, as it lies in the picture",
        "correlation",
        ("rotation",),
    ),
)

TRAITS = (*_SHAPE, *_BLADE, *_DAMAGE, *_MARGIN, *_TEXTURE, *_COLOUR, *_SCAGNOSTICS, *_OUTLINE, *_FOURIER)
PAPER_TRAITS = tuple(trait for trait in TRAITS if trait.paper_column)

TRAIT_COLUMNS = {
    **{t.metric_name: (t.unit.replace("px", "mm"), t.formula) for t in TRAITS if t.metric_name},
    **{t.name: (t.unit, t.formula) for t in TRAITS},
}
"""The unit and formula of each column of numbers, in the CSV's order."""
