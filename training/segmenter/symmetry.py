"""Labelling a real leaf's midrib: the arc about which the blade is most symmetric, along a vein."""

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask, Rgb
from leafid.vision.masks import outlines
from training.segmenter.paints import turned

STEPS = 40
ENDS = 90
"""Points of the outline that are tried as the apex."""
BENDS = np.linspace(-0.16, 0.16, 9)
"""The arc's height, in chords."""
VEIN_WEIGHT, LENGTH_WEIGHT, BEND_WEIGHT = 0.12, 0.25, 0.25
MIN_SYMMETRY = 0.76
"""Intersection over union of the two halves."""
MIN_LEAD = 0.04
"""Without a stalk, the best direction must score this much more than all that are far from it."""
DIRECTIONS, FAR = 60, 6
"""In half a turn, and how many of them apart two are far."""
MIN_REACH = 0.93
"""Of the distance from the base to the furthest point. An apex that is nearer may be no apex."""


def label_midrib(rgb: Rgb, blade: Mask, base: Floats | None) -> Floats | None:
    """STEPS × 2 points from the base, or from either end if that is None. None where it is in doubt."""
    outline = np.concatenate(outlines(blade)).astype(np.float32)
    centre = np.argwhere(blade).mean(axis=0)[::-1]
    veins, cover = _veins(rgb, blade), blade.astype(np.float32)
    base = _end_of_axis(outline, centre, cover, veins) if base is None else base
    if base is None:
        return None
    breadth = min(1, 3 * cover.sum() / np.linalg.norm(outline - base, axis=1).max() ** 2)
    reach = np.linalg.norm(outline - base, axis=1)
    heading = (centre - base) / np.linalg.norm(centre - base)
    ahead = np.flatnonzero((outline - base) @ heading > 0.93 * reach)
    ahead = ahead[reach[ahead] > np.linalg.norm(centre - base)]
    if not len(ahead):
        return None
    ends = outline[[*ahead[:: 1 + len(ahead) * 3 // ENDS], ahead[reach[ahead].argmax()]]]
    best, found = -np.inf, None
    for end in ends:
        for bend in BENDS * (1 - breadth / 2):
            arc = _arc(base, end, bend)
            symmetry = _symmetry(cover, arc, reach.max())
            score = symmetry + VEIN_WEIGHT * _along(veins, arc) - BEND_WEIGHT * abs(bend)
            score += LENGTH_WEIGHT * np.linalg.norm(end - base) / reach.max()
            if score > best:
                reaches = np.linalg.norm(end - base) > MIN_REACH * reach.max()
                best, found = score, arc if reaches and symmetry >= MIN_SYMMETRY else None
    return found


def _end_of_axis(outline: Floats, centre: Floats, cover: Floats, veins: Floats) -> Floats | None:
    """Of the one straight line near the centre that halves the blade along a vein."""
    size = np.ptp(outline, axis=0).max()
    scores, ends = np.zeros(DIRECTIONS), np.zeros((DIRECTIONS, 2), np.float32)
    for number, angle in enumerate(np.linspace(0, np.pi, DIRECTIONS, endpoint=False)):
        heading, normal = turned(np.eye(2), angle)
        ahead, beside = (outline - centre) @ heading, (outline - centre) @ normal
        for offset in np.linspace(-0.04, 0.04, 9) * np.ptp(beside):
            crossing = np.flatnonzero(np.abs(beside - offset) < 1)
            start, end = outline[crossing[[ahead[crossing].argmin(), ahead[crossing].argmax()]]]
            line = _arc(start, end + 1e-3, 0)
            score = _symmetry(cover, line, size) + 2 * VEIN_WEIGHT * _along(veins, line)
            score += LENGTH_WEIGHT * np.linalg.norm(end - start) / size
            if score > scores[number]:
                scores[number], ends[number] = score, start
    best = scores.argmax()
    return ends[best] if scores[best] > np.roll(scores, -best)[FAR:-FAR].max() + MIN_LEAD else None


def _along(veins: Floats, line: Floats) -> float:
    return abs(cv2.remap(veins, line[None], None, cv2.INTER_LINEAR).mean())


def _arc(start: Floats, end: Floats, bend: float) -> Floats:
    along = np.linspace(0, 1, STEPS)[:, None]
    chord = end - start
    return (start + along * chord + 4 * bend * along * (1 - along) * chord[::-1] * (1, -1)).astype(np.float32)


def _symmetry(cover: Floats, arc: Floats, reach: float) -> float:
    tangents = np.gradient(arc, axis=0)
    normals = tangents[:, ::-1] * (1, -1) / np.linalg.norm(tangents, axis=1, keepdims=True)
    spread = min(reach, 1.5 * cv2.sumElems(cover)[0] / reach + 4)
    grid = arc[:, None] + np.linspace(-spread, spread, 61)[:, None] * normals[:, None]
    straight = cv2.remap(cover, grid.astype(np.float32), None, cv2.INTER_LINEAR)
    mirrored = straight[:, ::-1]
    return float(np.minimum(straight, mirrored).sum() / (np.maximum(straight, mirrored).sum() + 1e-6))


def _veins(rgb: Rgb, blade: Mask) -> Floats:
    """Thin lines, lighter or darker than the blade, from −1 to 1."""
    sigma = max(1.0, np.sqrt(cv2.countNonZero(blade)) / 90)
    inner = cv2.erode(blade, np.ones((5, 5), np.uint8)).astype(np.float32)
    grey = rgb.mean(axis=2, dtype=np.float32) * inner
    fine, coarse = (
        cv2.GaussianBlur(grey, (0, 0), each) / (cv2.GaussianBlur(inner, (0, 0), each) + 1e-3)
        for each in (sigma, 3 * sigma)
    )
    lines = (fine - coarse) * inner
    return np.tanh(lines / (2 * np.sqrt((lines**2).sum() / (inner.sum() + 1)) + 1))
