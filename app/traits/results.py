"""What measuring gives back. Importing this is cheap: NumPy is not loaded."""

from dataclasses import dataclass

from app.traits.options import Flag, ScaleSource


@dataclass(frozen=True)
class Leaf:
    number: int
    flags: tuple[Flag, ...]
    traits: dict[str, float | None]
    """By the names of `TRAIT_COLUMNS`. Those in millimetres are None without a scale."""


@dataclass(frozen=True)
class Page:
    leaves: list[Leaf]
    scale_source: ScaleSource
    mm_per_px: float | None
    overlay: bytes | None
    """JPEG, if asked for."""
    mask: bytes | None
    """PNG at the photo's size, if asked for."""

    @property
    def unit(self) -> str:
        return "px" if self.mm_per_px is None else "mm"
