"""The tissue that a blade has lost at its margin, as the network for that restores it from the outline."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafid.core.arrays import Bytes
from leafid.traits.outline import Doubles, Patches
from leafid.traits.scale.page_image import transformed
from leafid.traits.shape import Blade
from leafid.vision.masks import as_bytes, label, outlines
from leafid.vision.segment.shipped import run_network
from leafid.vision.segment.squares import fit_into_square

SIDE, MARGIN = 128, 14
"""Pixels of the frame in which the network sees a blade, and how many of them stay free on each side."""
OVERSAMPLING = 3
BASE_RADIUS = 3
"""Pixels of the frame."""
SURE_BITE = 0.8
"""The mean probability from which a gap is a bite, and no sinus."""
_FRACTION_BITS = 4


def margin_loss(blade: Blade, midrib: Doubles | None, *, has_petiole: bool) -> Patches:
    """In the blade's own pixels."""
    to_frame = frame_of(blade.points, blade.axes[0] if midrib is None else midrib[-1] - midrib[0])
    inputs = framed(blade.rings, midrib, to_frame, has_petiole=has_petiole)
    (lost,) = run_network("intact", inputs)
    gap = 1 - inputs[..., 0] / 255
    parts, stats = label(as_bytes((lost > 0.5) & (gap > 0)))
    sureness = np.bincount(parts.ravel(), ((lost - SURE_BITE) * gap).ravel(), len(stats))
    bites = as_bytes((parts > 0) & (sureness[parts] > 0))
    from_frame = np.linalg.inv(to_frame)
    area = np.sum(bites * gap) * abs(np.linalg.det(from_frame))
    return Patches(
        float(area), [transformed(ring.astype(np.float64), from_frame) for ring in outlines(bites)]
    )


def frame_of(points: Doubles, heading: Doubles) -> Doubles:
    """The 3 × 3 matrix that turns `heading` down, and fits the points into the frame."""
    down = heading / max(np.hypot(*heading), 1e-9)
    turn = np.array([(down[1], -down[0]), down])
    return np.vstack([fit_into_square(points, turn, side=SIDE, margin=MARGIN), (0, 0, 1)])


def framed(
    rings: Sequence[Doubles], midrib: Doubles | None, to_frame: Doubles, *, has_petiole: bool
) -> Bytes:
    """SIDE × SIDE × 3: the blade, its mirror image about the midrib, and a dot where the petiole starts."""
    blade = cover_of(rings, to_frame)
    mirrored, base = np.zeros((2, SIDE, SIDE), np.uint8)
    if midrib is not None:
        line = transformed(midrib, to_frame)
        rows, columns = np.mgrid[:SIDE, :SIDE].astype(np.float32)
        middles = np.interp(rows[:, :1], np.maximum.accumulate(line[:, 1]), line[:, 0]).astype(np.float32)
        mirrored = as_bytes(cv2.remap(blade, 2 * middles - columns, rows, cv2.INTER_LINEAR))
        if has_petiole:
            cv2.circle(base, np.rint(line[0]).astype(int).tolist(), BASE_RADIUS, 255, cv2.FILLED)
    return np.dstack([blade, mirrored, base])


def cover_of(rings: Sequence[Doubles], to_frame: Doubles) -> Bytes:
    """How much of each pixel of the frame lies within the outlines, from 0 to 255."""
    fine = np.zeros((OVERSAMPLING * SIDE,) * 2, np.uint8)
    corners = ((transformed(ring, to_frame) + 0.5) * OVERSAMPLING - 0.5 for ring in rings)
    fixed = [np.rint(ring * 2**_FRACTION_BITS).astype(np.int32) for ring in corners]
    cv2.fillPoly(fine, fixed, 255, cv2.LINE_8, _FRACTION_BITS)
    return as_bytes(cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
