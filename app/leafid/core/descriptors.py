"""What `vision`, which makes descriptors, and `search`, which compares them, must agree on."""

from typing import NamedTuple

from leafid.core.types import Method, View

VERSIONS = {Method.HISTOGRAMS: "histograms-4", Method.COMBINED: "combined-5"}
"""Raise one whenever a change gives a picture other bytes. Stored libraries are then described again."""

INTERIM_VERSIONS = {Method.HISTOGRAMS: "histograms-1", Method.COMBINED: "combined-1"}
"""What serves while that goes on: cut-outs with a slightly different edge, and without their picture."""

DEFAULT_SHAPE_WEIGHT = 0.7

SHAPE_BYTES = 2 * 25 * 21
"""A `histograms` descriptor is HCoS, then texture. A byte is 255 × the square root of a bin's share."""

TEXTURE_VARIANTS = tuple(
    f"{kind} {rings}"
    for kind in ("LBP", "LBPV")
    for rings in ("R1P8", "R2P16", "R3P16", "R1P8 & R2P16", "R1P8 & R3P16", "R2P16 & R3P16")
)
"""LBP is as in Carranza-Rojas and Mata-Montero: all rotation-invariant codes, counted at a leaf area of
100,000 px. LBPV weighs them by variance, merges the rare ones, and works at half that length."""
PAPER_VARIANT = "LBP R1P8 & R3P16"
SERVED_VARIANT = "LBPV R2P16 & R3P16"

HISTOGRAM_BYTES = SHAPE_BYTES + 568
CUTOUT_BYTES = 3146 + HISTOGRAM_BYTES
CUTOUT_PARTS = {
    "embedding": slice(0, 3072),
    "form": slice(3072, 3146),
    "shape": slice(3146, 3146 + SHAPE_BYTES),
    "texture": slice(3146 + SHAPE_BYTES, None),
}
"""Where each descriptor stands within that of a cut-out leaf."""
PICTURE_BYTES = 768
"""The larger model's class token. A byte is 128 + PICTURE_STEPS × its value at length 1."""
PICTURE_STEPS = 600


class Combined(NamedTuple):
    """A `combined` descriptor. The foliage view has no cut-out, and a leaf may come without its picture."""

    cutout: bytes
    picture: bytes = b""
    clear: bool = True
    """Whether it is plainly one picked leaf, so that the cut-out is enough to name it."""

    @classmethod
    def unpack(cls, data: bytes) -> "Combined":
        start = CUTOUT_BYTES if len(data) >= CUTOUT_BYTES else 0
        cutout, rest = data[:start], data[start:]
        return cls(cutout, rest[:-1], clear=bool(rest[-1])) if rest else cls(cutout)

    def pack(self) -> bytes:
        """The cut-out, then the picture. A picture is followed by a byte for `clear`."""
        return self.cutout + self.picture + bytes([self.clear]) if self.picture else self.cutout

    @property
    def view(self) -> View:
        return View.LEAF if self.cutout else View.FOLIAGE
