"""Rows of evenly spaced fine lines, such as a ruler's ticks: found by their spectrum, then followed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from leafid.core.arrays import Bytes, Floats, Ints
from leafid.traits.outline import Doubles
from leafid.traits.scale.page_image import transformed
from leafid.vision.decode.resize import shrink, stretch
from leafid.vision.masks import as_bytes, label

TILE = 32
"""Pixels."""
PITCHES = (2.06, 4.4)
"""Pixels: the range that is looked for at each size of the picture."""
REDUCTION = 1.6
"""From one size to the next."""
MIN_SIDE = 100
"""Pixels, of the last size."""
MIN_SPREAD, NOISE = 2, 0.5
"""Levels: the deviation of a tile that is worth a look, and an amplitude that means nothing."""
MIN_PEAK = 1.8
"""How far a comb's frequency stands above those beside it. A single line has all frequencies alike."""
SEEDS = 80
"""How many tiles are followed up at each size."""
SAMPLES = 4
"""Of a strip, for each pitch. All lengths below are in pitches."""
WINDOW = 10
"""The length over which a comb's strength is taken."""
REACHES = (14, 45, 330)
"""How far it is followed each way, in one step after the other."""
HALF_WIDTH = 6
FADED, CORE = 0.4, 0.75
"""Of its strength where it was found: where it ends, and where it is judged."""
MIN_PURITY = (0.42, 0.22)
"""The share of a short and of a long comb's detail that has its frequency. Print and weave have less."""
MIN_LINES, MIN_AIMED = 7, 16
"""A comb has the first number at least. From the second on, its row shows its direction best."""


@dataclass(frozen=True)
class Comb:
    grey: Bytes
    """The picture at a size that suits it."""
    to_picture: Doubles
    centre: Doubles
    step: Doubles
    """From one line to the next. Both are in pixels of `grey`."""
    lines: float = 0

    def strip(self, half_length: int, half_width: int) -> Floats:
        """The picture along the comb, with SAMPLES pixels a pitch and `centre` in the middle."""
        size = 2 * SAMPLES * half_length + 1, 2 * SAMPLES * half_width + 1
        matrix = np.column_stack([self._axes.T / SAMPLES, self.at(np.array([-half_length, -half_width]))])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        strip = cv2.warpAffine(self.grey, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return strip.astype(np.float32)

    def at(self, places: NDArray[np.number]) -> Doubles:
        """From pitches along and across, counted from the centre, to pixels of `grey`."""
        return np.asarray(self.centre + places @ self._axes, np.float64)

    def in_picture(self, places: NDArray[np.number]) -> Doubles:
        """The same for n × 2 places, to pixels of the picture at its full size."""
        return transformed(self.at(places), self.to_picture)

    def holds(self, other: "Comb") -> bool:
        """Whether the other starts on this one, and has about its pitch."""
        centre, step = self._placed
        offset, pitch = (other._placed[0] - centre) / step, other._placed[1] / step
        return abs(offset.real) < self.lines / 2 and abs(offset.imag) < 4 and abs(abs(pitch.real) - 1) < 0.1

    @cached_property
    def _placed(self) -> tuple[complex, complex]:
        """Its centre and its step in the picture."""
        centre, ahead = (complex(*point) for point in self.in_picture(np.array([(0, 0), (1, 0)])))
        return centre, ahead - centre

    @property
    def _axes(self) -> Doubles:
        return np.array([self.step, self.step[::-1] * (-1, 1)])


def find_combs(grey: Bytes) -> Iterator[Comb]:
    """Each with its centre on its middle, and its step along it."""
    found: list[Comb] = []
    finer = coarser = grey
    while max(coarser.shape) >= MIN_SIDE and min(coarser.shape) >= TILE:
        enlarge, to_picture = stretch(_size(coarser), _size(finer)), stretch(_size(finer), _size(grey))
        for centre, step in _seeds(coarser):
            seed = Comb(finer, to_picture, transformed(centre[None], enlarge)[0], step * enlarge[0, 0])
            comb = None if any(each.holds(seed) for each in found) else _followed(seed)
            if comb and not any(each.holds(comb) for each in found):
                found.append(comb)
                yield comb
        finer, coarser = coarser, shrink(coarser, int(max(coarser.shape) / REDUCTION))


def wave_of(strip: Floats) -> NDArray[np.complex64]:
    """At each pixel, the amplitude and phase of lines that are SAMPLES pixels apart."""
    detail = _detail(strip)
    phases = 2 * np.pi * (np.arange(strip.shape[1]) - strip.shape[1] // 2) / SAMPLES
    along, across = np.hanning(WINDOW * SAMPLES + 1), np.hanning(SAMPLES + 1)
    parts = [
        cv2.sepFilter2D(detail * part.astype(np.float32), -1, along / along.sum(), across / across.sum())
        for part in (np.cos(phases), -np.sin(phases))
    ]
    return np.asarray(parts[0] + 1j * parts[1], np.complex64)


def _detail(strip: Floats) -> Floats:
    return np.asarray(strip - cv2.blur(strip, (SAMPLES, 1)), np.float32)


def _size(grey: Bytes) -> tuple[int, int]:
    return grey.shape[1], grey.shape[0]


@cache
def _bins() -> tuple[Doubles, Ints]:
    """The frequencies looked for, in cycles a tile, and the places of each and of its two neighbours."""
    cycles = np.mgrid[: TILE // 2 + 1, -TILE // 2 + 1 : TILE // 2].reshape(2, -1).T
    radii = np.hypot(*cycles.T)
    chosen = (radii >= TILE / PITCHES[1]) & (radii <= TILE / PITCHES[0])
    cycles, radii = cycles[chosen], radii[chosen, None]
    beside = (radii, radii - 3, np.where(radii + 3 < TILE / 2 - 1, radii + 3, radii - 4))
    x, y = np.rint([cycles * each / radii for each in beside]).astype(np.int64).transpose(2, 0, 1)
    return cycles.astype(np.float64), y % TILE * (TILE // 2 + 1) + x


def _seeds(grey: Bytes) -> list[tuple[Doubles, Doubles]]:
    """The centres of the tiles with the clearest combs, and their steps."""
    cycles, places = _bins()
    taper = np.outer(*[np.hanning(TILE + 2)[1:-1]] * 2).astype(np.float32)
    taper /= taper.sum()
    seeds = []
    for row, tiles in enumerate(sliding_window_view(grey, (TILE, TILE))[:: TILE // 2, :: TILE // 2]):
        centred = tiles - tiles.mean(axis=(1, 2), keepdims=True, dtype=np.float32)
        columns = np.flatnonzero(np.einsum("nyx,nyx->n", centred, centred) > (TILE * MIN_SPREAD) ** 2)
        spectra = np.abs(fft.rfft2(centred[columns] * taper)).reshape(-1, TILE * (TILE // 2 + 1))
        own, inner, outer = (spectra[:, each] for each in places)
        peaks = own / (np.sqrt(inner * outer) + NOISE / 2)
        for column, peak, best in zip(columns, peaks.max(axis=1), peaks.argmax(axis=1), strict=True):
            if peak > MIN_PEAK:
                seeds.append((peak, column, row, best))
    return [
        (np.array([column + 1, row + 1]) * TILE / 2 - 0.5, TILE * cycles[best] / np.sum(cycles[best] ** 2))
        for _, column, row, best in sorted(seeds, reverse=True)[:SEEDS]
    ]


def _followed(comb: Comb) -> Comb | None:
    for reach in REACHES:
        if reach > REACHES[1] and comb.lines < REACHES[1]:
            break
        strip = comb.strip(reach, HALF_WIDTH)
        wave = wave_of(strip)
        strength = np.abs(wave)
        middle = np.s_[:, SAMPLES * (reach - 4) : SAMPLES * (reach + 4)]
        clear = as_bytes(strength > FADED * strength[middle].max())
        parts, _ = label(
            as_bytes(cv2.morphologyEx(clear, cv2.MORPH_CLOSE, np.ones((1, 4 * SAMPLES), np.uint8)))
        )
        own = parts == parts[middle].flat[strength[middle].argmax()]
        columns = np.flatnonzero(own.any(axis=0))
        if len(columns) < MIN_LINES * SAMPLES or strength[middle].max() < NOISE:
            return None
        core = own & (strength > CORE * strength[middle].max())
        purity = 2 * np.sum(strength[core] ** 2) / np.sum(_detail(strip)[core] ** 2)
        is_long = len(columns) >= MIN_AIMED * SAMPLES
        if purity < MIN_PURITY[is_long] and comb.lines < MIN_AIMED:
            return None
        weights = (strength * own)[:, columns] ** 4 + 1e-9
        across = np.arange(len(wave)) @ weights / weights.sum(axis=0) / SAMPLES - HALF_WIDTH
        along = columns / SAMPLES - reach
        faster, askew = (
            np.angle(np.sum((np.roll(wave, -1, axis) * wave.conj())[own])) * SAMPLES / (2 * np.pi)
            for axis in (1, 0)
        )
        slope = askew / (1 + faster)
        if is_long:
            points = np.column_stack([along, across]).astype(np.float32)
            dx, dy = cv2.fitLine(points, cv2.DIST_L1, 0, 0.01, 0.01).ravel()[:2]
            slope = dy / dx
        centre = comb.at(np.array([along.mean(), np.median(across - slope * (along - along.mean()))]))
        step = (comb.at(np.array([1, slope])) - comb.centre) / max(1 + faster + askew * slope, 0.5)
        comb = replace(comb, centre=centre, step=step, lines=len(columns) / SAMPLES)
    return comb
