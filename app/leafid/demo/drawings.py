"""Drawn leaves of invented species, for the demo and the tests. A species and a seed fix the picture.

A leaf is designed with its base at the origin and its tip at (0, 1), then turned and fitted to the frame.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from leafid.core.arrays import Mask, Rgb

Curve = NDArray[np.complex128]
"""Points as complex numbers, so that turning and scaling is one multiplication."""
Stroke = tuple[Curve, float]
"""A line and its width."""

PAPER = (243, 241, 235)
_SUBPIXEL_BITS = 4


class Drawing(NamedTuple):
    rgb: Rgb
    mask: Mask
    """The whole leaf."""
    blade: Mask
    """The leaf without its stalk."""


@dataclass
class _Design:
    blades: list[Curve] = field(default_factory=list)
    veins: list[Stroke] = field(default_factory=list)
    axes: list[Stroke] = field(default_factory=list)
    """The stems between leaflets."""


def _arc(start: complex, end: complex, bend: float = 0) -> Curve:
    along = np.linspace(0, 1, 16)
    return np.asarray(start + (end - start) * (along + 4j * bend * along * (1 - along)), np.complex128)


def _pinnate(
    rng: Generator,
    *,
    width: float,
    widest: float,
    veins: int,
    point: float = 0.0,
    teeth: int = 0,
    lobes: int = 0,
    notch: float = 0.0,
) -> _Design:
    """A blade with one midrib. `widest` is where along it, `point` draws the tip out, `notch` the base in."""
    along = (1 - np.cos(np.linspace(0, np.pi, 400))) / 2
    width *= rng.uniform(0.92, 1.08)
    profile = np.sin(np.pi * along ** (np.log(0.5) / np.log(widest + rng.uniform(-0.02, 0.02))))
    profile = np.abs(profile) ** (0.65 + point * along**2)
    design = _Design(veins=[(_arc(0, 0.97j), 0.010)])
    sides = []
    for side in (1, -1):
        half = profile * width / 2 * rng.uniform(0.96, 1.04)
        shift = rng.uniform(0, 0.25)
        if lobes:
            half *= 0.42 + 0.58 * np.abs(np.sin(np.pi * (lobes * along + shift))) ** 0.7
        if teeth:
            half += 0.45 / teeth * ((teeth * along + shift) % 1) * np.minimum(1, 3 * profile)
        sweep = 0.35 * half if lobes else -notch * half / width * (1 - along) ** 4
        margin = side * half + 1j * (along + sweep)
        sides.append(margin)
        for vein in range(veins):
            place = (vein + 0.5 - shift) / veins if lobes else (vein + rng.uniform(0.7, 1.1)) / (veins + 1)
            end = margin[min(np.searchsorted(along, place), 399)]
            start = 1j * max(0.0, end.imag - 0.7 * abs(end.real))
            design.veins.append((_arc(start, start + 0.93 * (end - start), 0.05 * -side), 0.0045))
    design.blades.append(np.concatenate([sides[0], sides[1][::-1]]))
    return design


def _star(rng: Generator) -> _Design:
    angles = np.linspace(-np.pi, np.pi, 900)
    tips = np.array([-1.75, -0.85, 0, 0.85, 1.75]) + rng.normal(0, 0.03, 5)
    lengths = np.array([0.58, 0.86, 1, 0.86, 0.58]) * rng.uniform(0.94, 1.06, 5)
    lobes = lengths[:, None] / (1 + 2.1 * np.abs(angles - tips[:, None]) + 3 * (angles - tips[:, None]) ** 2)
    radius = lobes.max(axis=0) * (1 + 0.05 * ((np.abs(angles) * 9) % 1))
    design = _Design(blades=[1j * radius * np.exp(1j * angles)])
    for tip in 1j * lengths * np.exp(1j * tips):
        design.veins.append((_arc(0, 0.95 * tip), 0.011))
        for place in (0.25, 0.4, 0.55, 0.7):
            for turn in (0.7j, -0.7j):
                design.veins.append((_arc(place * tip, (place + 0.2 * np.exp(turn)) * tip), 0.0045))
    return design


def _fan(rng: Generator) -> _Design:
    spread = rng.uniform(0.95, 1.1)
    angles = np.linspace(-spread, spread, 300)
    radius = 1 + 0.015 * np.sin(angles * 22 + rng.uniform(0, 6)) - 0.3 * np.exp(-np.abs(angles) / 0.05)
    rim = 1j * radius * (1 - 0.1 * (angles / spread) ** 8) * np.exp(1j * angles)
    blade = np.concatenate([_arc(0, rim[0], -0.08), rim, _arc(rim[-1], 0, -0.08)])
    return _Design([blade], [(_arc(0, 0.98 * end, -0.07 * np.real(end)), 0.004) for end in rim[4::8]])


def _compound(rng: Generator) -> _Design:
    design = _Design(axes=[(_arc(0, 0.7j), 0.012)])
    leaflets = [(0.7, 0.0)] + [(height, side) for height in (0.02, 0.24, 0.46, 0.66) for side in (1.1, -1.1)]
    for height, turn in leaflets:
        leaflet = _pinnate(rng, width=0.38, widest=0.45, veins=5, point=0.7, teeth=14)
        direction = rng.uniform(0.3, 0.35) * np.exp(1j * (turn + rng.normal(0, 0.06)))
        base = 1j * (height + 0.05 * direction)
        design.blades.append(base + direction * leaflet.blades[0])
        design.veins += [(base + direction * line, width / 2) for line, width in leaflet.veins]
        design.axes.append((_arc(1j * height, base + 0.1j * direction), 0.009))
    return design


def _needle(rng: Generator) -> _Design:
    along = np.linspace(0, 1, 200)
    half = rng.uniform(0.011, 0.014) * np.minimum(1, 8 * (1 - along)) ** 0.6
    blade = np.concatenate([half + 1j * along, (-half + 1j * along)[::-1]])
    return _Design([blade], [(_arc(0, 0.95j), 0.003)])


class _Species(NamedTuple):
    design: Callable[[Generator], _Design]
    colour: tuple[int, int, int]
    stalk: float
    grain: int
    """How many specks of its surface fit along the frame."""


_SPECIES = {
    "Drawn oval": _Species(
        lambda rng: _pinnate(rng, width=0.58, widest=0.48, veins=9, point=0.3, teeth=26),
        (66, 122, 48),
        0.2,
        200,
    ),
    "Drawn heart": _Species(
        lambda rng: _pinnate(rng, width=0.95, widest=0.3, veins=5, point=0.9, notch=1.3),
        (88, 140, 52),
        0.4,
        90,
    ),
    "Drawn lance": _Species(
        lambda rng: _pinnate(rng, width=0.19, widest=0.38, veins=14, point=0.6), (84, 124, 72), 0.1, 300
    ),
    "Drawn star": _Species(_star, (58, 112, 44), 0.55, 150),
    "Drawn lobed": _Species(
        lambda rng: _pinnate(rng, width=0.6, widest=0.6, veins=5, lobes=5), (52, 98, 42), 0.12, 120
    ),
    "Drawn fan": _Species(_fan, (118, 152, 54), 0.6, 260),
    "Drawn compound": _Species(_compound, (62, 118, 58), 0.2, 220),
    "Drawn needle": _Species(_needle, (44, 92, 56), 0.03, 300),
}
SPECIES = tuple(_SPECIES)


def draw(
    species: str,
    seed: int,
    *,
    size: tuple[int, int] = (640, 480),
    backdrop: tuple[int, int, int] = PAPER,
    angle: float | None = None,
) -> Drawing:
    """One leaf on a lit backdrop. `angle` is in degrees anticlockwise from tip up; by default the seed's."""
    kind = _SPECIES[species]
    rng = np.random.default_rng([SPECIES.index(species), seed])
    design = kind.design(rng)
    stalk = _arc(0.01j, -1j * kind.stalk * rng.uniform(0.85, 1.15), rng.uniform(-0.06, 0.06))
    lean, seeded_angle, fill = rng.uniform(-0.07, 0.07), rng.uniform(0, 360), rng.uniform(0.72, 0.84)
    turn = np.exp(1j * np.radians(seeded_angle if angle is None else angle))

    def posed(curve: Curve) -> Curve:
        return np.asarray(np.conj((curve + lean * curve.imag**2) * turn), np.complex128)

    extent = posed(np.concatenate([*design.blades, stalk]))
    low, high = complex(extent.real.min(), extent.imag.min()), complex(extent.real.max(), extent.imag.max())
    scale = fill * min(size[0] / (high - low).real, size[1] / (high - low).imag)

    def pixels(curve: Curve) -> NDArray[np.int32]:
        placed = (posed(curve) - (low + high) / 2) * scale + complex(*size) / 2
        return np.asarray(np.column_stack([placed.real, placed.imag]) * 2**_SUBPIXEL_BITS, np.int32)

    def layer(strokes: Sequence[Stroke], shapes: Sequence[Curve] = ()) -> NDArray[np.float32]:
        cover = np.zeros(size[::-1], np.uint8)
        for shape in shapes:
            cv2.fillPoly(cover, [pixels(shape)], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
        for line, width in strokes:
            thickness = max(1, round(width * scale))
            cv2.polylines(cover, [pixels(line)], False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        return cover * np.float32(1 / 255)

    blade = layer(design.axes, design.blades)
    stems = layer([*design.axes, (stalk, 0.014)])
    leaf = np.maximum(blade, stems)
    rgb = _paint(rng, kind, backdrop, leaf, np.maximum(0.55 * layer(design.veins), 0.7 * stems))
    return Drawing(rgb, (leaf > 0.5).astype(np.uint8), (blade > 0.5).astype(np.uint8))


def _paint(
    rng: Generator,
    kind: _Species,
    backdrop: tuple[int, int, int],
    leaf: NDArray[np.float32],
    veins: NDArray[np.float32],
) -> Rgb:
    height, width = leaf.shape

    def noise(cells: int) -> NDArray[np.float32]:
        coarse = rng.standard_normal((max(2, cells * height // width), cells), np.float32)
        return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), np.float32)

    colour = np.array(kind.colour) * rng.uniform(0.92, 1.08, 3)
    light = 1 + 0.07 * noise(4) + 0.025 * noise(24) + 0.035 * noise(kind.grain)
    offset = max(1, width // 200)
    shadow = cv2.blur(np.roll(leaf, (offset, offset), (0, 1)), (3 * offset, 3 * offset))
    paper = (1 + 0.008 * noise(3) + 0.003 * noise(200)) * (1 - 0.1 * shadow)
    channels = []
    for green, pale, behind in zip(colour.tolist(), (160, 184, 96), backdrop, strict=True):
        surface = (green + (pale - green) * veins) * light
        channels.append(cv2.convertScaleAbs(leaf * surface + (1 - leaf) * behind * paper))
    return np.asarray(cv2.merge(channels), np.uint8)


def leaf_jpeg(
    species: str,
    seed: int,
    *,
    size: tuple[int, int] = (640, 480),
    backdrop: tuple[int, int, int] = PAPER,
    angle: float | None = None,
) -> bytes:
    file = io.BytesIO()
    drawing = draw(species, seed, size=size, backdrop=backdrop, angle=angle)
    Image.fromarray(drawing.rgb).save(file, "JPEG", quality=90)
    return file.getvalue()


def write_library(
    folder: Path, *, per_species: int = 6, species: Sequence[str] = SPECIES, first_seed: int = 0
) -> list[Path]:
    """Write `<folder>/<species>/<seed>.jpg`, the layout that `leafid import` reads."""
    paths = []
    for name in species:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for seed in range(first_seed, first_seed + per_species):
            paths.append(folder / name / f"{seed}.jpg")
            paths[-1].write_bytes(leaf_jpeg(name, seed))
    return paths
