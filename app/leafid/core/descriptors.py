"""What `vision`, which makes descriptors, and `search`, which compares them, must agree on."""

from leafid.core.types import Method

VERSIONS = {Method.HISTOGRAMS: "histograms-1", Method.COMBINED: "combined-1"}
"""Raise one whenever a change gives a picture other bytes. Stored libraries are then described again."""

DEFAULT_SHAPE_WEIGHT = 0.7

SHAPE_BYTES = 2 * 25 * 21
"""A `histograms` descriptor is HCoS, then texture. A byte is 255 × the square root of a bin's share."""

TEXTURE_VARIANTS = tuple(
    f"{kind} {rings}"
    for kind in ("LBP", "LBPV")
    for rings in ("R1P8", "R2P16", "R3P16", "R1P8 & R2P16", "R1P8 & R3P16", "R2P16 & R3P16")
)
"""LBP is the paper's: all rotation-invariant codes, counted at the leaf area of 100,000 px. LBPV weighs
them by variance, merges the rare ones, and works at half that length."""
PAPER_VARIANT = "LBP R1P8 & R3P16"
SERVED_VARIANT = "LBPV R2P16 & R3P16"

COMBINED_BYTES = 4764
DESCRIPTOR_BYTES = {Method.HISTOGRAMS: SHAPE_BYTES + 568, Method.COMBINED: COMBINED_BYTES}
COMBINED_PARTS = {
    "embedding": slice(0, 3072),
    "form": slice(3072, 3146),
    "shape": slice(3146, 3146 + SHAPE_BYTES),
    "texture": slice(3146 + SHAPE_BYTES, None),
}
"""Where each descriptor stands within a `combined` one."""
