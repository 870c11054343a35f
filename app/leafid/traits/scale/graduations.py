"""Telling from the pattern of its longer ticks whether a comb is a scale, and of what kind."""

from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from leafid.core.arrays import Floats
from leafid.traits.outline import Doubles
from leafid.traits.scale.combs import HALF_WIDTH, SAMPLES, WINDOW, Comb, wave_of

MIN_TICKS, MIN_PLAIN_TICKS = 23, 30
"""Of a scale that is subdivided all along, and of one whose pattern says less. Lengths are in pitches."""
MIN_TICK_LENGTH = 1.0
"""Marks that are shorter than their distance are more likely centimetres than millimetres."""
LONGEST_TICK = 12
FACTORS = (2, 3, 4, 5, 10)
"""Of the ticks of one length, every second, third and so on may be longer..."""
LONGER = 0.2
"""...by more than this."""
MAX_SPOILT, FEW_TICKS = 0.2, 6
"""The share of the ticks that figures and dirt may spoil, unless there are fewer than that many."""
BAND_EDGE = 0.7
"""Of the comb's strength: where its finest ticks end."""
FAINT_TICK = 0.4
"""Of the contrast of the finest ticks."""
MAX_WOBBLE, MAX_WOBBLE_SHARE = 0.35, 0.005
"""How far a tick may be from its place: by this, or by this share of the scale's length."""
MIN_BAR_TICK = 2
BAR_TICKS = (8, 15)
"""How long the one centimetre of a bar seems that is divided into millimetres."""
MIN_CENTIMETRES, BAR_CENTIMETRES = 4, 10
"""How many of its ticks must be there, and how long it is taken to be at most."""
BAR_REACH, BAR_WIDTH = 110, 14
BAR_SLOPES, BAR_PERIODS = np.linspace(-0.12, 0.12, 19), np.arange(9.5, 10.5, 0.04)
BAR_STARTS = np.arange(3.5, 6.6, 0.33)
"""The slopes, lengths of a centimetre and ends of the first one that are tried."""


class Division(Enum):
    DECIMAL = auto()
    """Into tenths, as a centimetre is."""
    FRACTIONAL = auto()
    """Into halves, quarters and so on, or into twelfths, as an inch is."""


class Graduation(NamedTuple):
    division: Division
    unit: float
    """The length of what is divided, in pixels."""
    ticks: Doubles
    """n × 2 × 2: the ends of each tick that was used."""
    length: float
    """From the first tick to the last, in units."""
    unevenness: float
    """By what share the pitches of its two halves differ. Infinite where single ticks are out of place."""


def read_graduation(comb: Comb) -> Graduation | None:
    bar = _bar(comb) if BAR_TICKS[0] <= comb.lines <= BAR_TICKS[1] else None
    return bar or (_subdivided(comb) if comb.lines >= MIN_TICKS else None)


def _subdivided(comb: Comb) -> Graduation | None:
    """An ordinary ruler."""
    reach = int(comb.lines / 2) - 1
    strip = comb.strip(reach + WINDOW, HALF_WIDTH + LONGEST_TICK)
    wave = wave_of(strip)[:, SAMPLES * WINDOW : -SAMPLES * WINDOW]
    strength, middle = np.median(np.abs(wave), axis=1), len(strip) // 2
    faded = np.flatnonzero(strength < BAND_EDGE * strength[middle])
    top, bottom = faded[faded < middle].max(initial=-1) + 1, faded[faded > middle].min(initial=len(strip))
    along = np.linspace(-reach, reach, wave.shape[1])
    counts = along + np.unwrap(np.angle(wave[top:bottom].sum(axis=0))) / (2 * np.pi)
    for sign, half in ((1, 0), (-1, 0.5)):  # light ticks, or dark ones
        places = np.interp(np.arange(np.ceil(counts[0]), counts[-1] - 0.5) + half, counts, along)
        if len(places) < reach:  # no steady wave
            break
        columns = (places + reach + WINDOW) * SAMPLES
        left, own, right = (
            np.interp(columns + aside, np.arange(strip.shape[1]), sign * strip[top:bottom].mean(axis=0))
            for aside in (-SAMPLES / 2, 0, SAMPLES / 2)
        )
        weak, usual, strong = np.quantile(own - (left + right) / 2, (0.25, 0.5, 0.75))
        if weak < FAINT_TICK * strong:  # only an overtone of the ticks
            continue
        lines = cv2.dilate(_lines(sign * strip), np.ones((1, 3), np.uint8))[:, np.rint(columns).astype(int)]
        for rows in (lines[:top][::-1], lines[bottom:]):
            lengths = np.logical_and.accumulate(rows > FAINT_TICK * usual).sum(axis=0) / SAMPLES
            if kind := _division(_periods(lengths), len(places), (bottom - top) / SAMPLES):
                ends = np.array([top, bottom - 1]) / SAMPLES - HALF_WIDTH - LONGEST_TICK
                return _graduation(comb, *kind, places, np.tile(ends, (len(places), 1)))
    return None


def _lines(strip: Floats) -> Floats:
    """The contrast of light lines across the strip."""
    lines = cv2.morphologyEx(strip, cv2.MORPH_TOPHAT, np.ones((1, 2 * SAMPLES - 1), np.uint8))
    return np.asarray(cv2.erode(lines, np.ones((SAMPLES - 1, 1), np.uint8)), np.float32)


def _periods(lengths: Doubles) -> list[int]:
    """For ticks of these lengths: [1, 5, 10] if every fifth is longer, and every tenth longer still."""
    for factor in FACTORS:
        for start in range(min(factor, len(lengths) - factor)):
            longer, others = lengths[start::factor], np.delete(lengths, np.s_[start::factor])
            spoilt = MAX_SPOILT if len(longer) >= FEW_TICKS else 0
            if np.quantile(longer, spoilt) > np.quantile(others, 1 - spoilt) + LONGER:
                return [1, *(factor * period for period in _periods(longer))]
    return [1]


def _division(periods: list[int], ticks: int, length: float) -> tuple[Division, int] | None:
    """Its kind, and the ticks in a unit. `length` is that of the finest ticks."""
    match periods:
        case [1, 2 | 3 | 4, *_, 8 | 12 | 16 | 24 | 32 as last] if ticks > 1.5 * last:
            return Division.FRACTIONAL, last
        case _ if length < MIN_TICK_LENGTH:
            return None
        case [1, 5, 10, *_]:
            return Division.DECIMAL, 10
        case [1, 5 | 10, *_] if ticks > MIN_PLAIN_TICKS:
            return Division.DECIMAL, 10
        case [1, 2, 10, *_] if ticks > MIN_PLAIN_TICKS:
            return Division.DECIMAL, 20
    return None


def _bar(comb: Comb) -> Graduation | None:
    """A herbarium's bar: a tick for every centimetre, and millimetres in the first one alone."""
    fine = np.abs(wave_of(comb.strip(WINDOW, HALF_WIDTH)))[:, SAMPLES * WINDOW]
    if np.count_nonzero(fine > fine.max() / 2) < MIN_BAR_TICK * SAMPLES:
        return None
    strip = comb.strip(BAR_REACH, BAR_WIDTH)
    for sign, side in product((1, -1), (1, -1)):
        along, slope = _centimetres(_lines(sign * strip), side, 2 * fine.max())
        if len(along) and np.ptp(np.diff(along)) < 2 * MAX_WOBBLE:
            return _graduation(comb, Division.DECIMAL, 1, along, slope * along[:, None] + (-1.5, 1.5))
    return None


def _centimetres(lines: Floats, side: int, least: float) -> tuple[Doubles, float]:
    """The places of the ticks on one side of the strip's middle, if there are any, and their row's slope."""

    def contrast(along: Doubles, slope: Doubles | float) -> Doubles:
        places = np.broadcast_arrays((along * slope + BAR_WIDTH) * SAMPLES, (along + BAR_REACH) * SAMPLES)
        return np.asarray(map_coordinates(lines, places, order=0), np.float64)

    slopes, periods, starts = (
        each.reshape(-1, 1) for each in np.meshgrid(BAR_SLOPES, BAR_PERIODS, BAR_STARTS)
    )
    guesses = side * (starts + periods * np.arange(1, BAR_CENTIMETRES))
    found = contrast(guesses, slopes)
    weakest = found[:, :MIN_CENTIMETRES].min(axis=1)
    best = np.argmax(weakest + 2 * found.mean(axis=1))
    slope = float(slopes[best, 0])
    between = contrast(np.linspace(guesses[best, 0], guesses[best, MIN_CENTIMETRES - 1], 100), slope)
    if weakest[best] < max(least, 4 * np.quantile(between, 0.75)):
        return np.empty(0), slope
    near = guesses[best, :, None] + np.linspace(-1, 1, 2 * SAMPLES + 1)
    near = np.rint(near * SAMPLES) / SAMPLES
    levels = contrast(near, slope)
    peaks = levels.max(axis=1, keepdims=True)
    places = np.average(near, axis=1, weights=(levels - peaks / 2).clip(1e-6))
    return places[np.logical_and.accumulate(peaks[:, 0] > weakest[best] / 2)], slope


def _graduation(comb: Comb, division: Division, per_unit: int, along: Doubles, across: Doubles) -> Graduation:
    """For n ticks, with the two ends of each in `across`."""
    ends = np.stack([comb.in_picture(np.column_stack([along, each])) for each in across.T], axis=1)
    numbers = np.arange(len(along))
    pitch = np.hypot(*np.polyfit(numbers, ends[:, 0], 1)[0])
    bend, slope, _ = curve = np.polyfit(numbers - numbers.mean(), along, 2)
    wobble = np.abs(np.polyval(curve, numbers - numbers.mean()) - along).max()
    in_place = wobble < max(MAX_WOBBLE, MAX_WOBBLE_SHARE * np.ptp(along))
    unevenness = abs(bend * len(along) / slope) if in_place else np.inf
    return Graduation(division, float(pitch * per_unit), ends, (len(along) - 1) / per_unit, float(unevenness))
