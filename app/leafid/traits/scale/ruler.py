"""The scale of a picture by the rulers in it."""

from typing import NamedTuple

import cv2
import numpy as np

from leafid.core.arrays import Rgb
from leafid.core.measuring import MM_PER_INCH, Flag, RulerUnit
from leafid.traits.outline import Doubles
from leafid.traits.scale.combs import find_combs
from leafid.traits.scale.graduations import Division, Graduation, read_graduation
from leafid.vision.masks import as_bytes

MAX_DISAGREEMENT = 0.03
UNEVEN, IRREGULAR = 0.02, 0.06
"""By how much the halves of a scale differ. Up to the second, their mean is within 3% of both."""
MM_PER_CM = 10


class RulerReading(NamedTuple):
    mm_per_px: float | None
    ticks: list[Doubles]
    """The two ends of each."""
    flag: Flag | None = None
    """Why there is no scale, or why it is in doubt."""


def read_rulers(rgb: Rgb, unit: RulerUnit) -> RulerReading:
    combs = find_combs(as_bytes(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)))
    scales = _in_unit([scale for comb in combs if (scale := read_graduation(comb))], unit)
    regular = [scale for scale in scales if scale.unevenness < IRREGULAR]
    if not scales:
        return RulerReading(None, [], Flag.NO_RULER)
    longest = max(scales, key=lambda scale: scale.length)
    if longest.unevenness >= IRREGULAR:
        return RulerReading(None, list(longest.ticks), Flag.RULER_IRREGULAR)
    ticks, pixels = [tick for scale in regular for tick in scale.ticks], [scale.unit for scale in regular]
    if max(pixels) > (1 + MAX_DISAGREEMENT) * min(pixels):
        return RulerReading(None, ticks, Flag.RULERS_DISAGREE)
    mean = float(np.average(pixels, weights=[scale.length**2 for scale in regular]))
    flag = Flag.RULER_UNEVEN if longest.unevenness > UNEVEN else None
    return RulerReading((MM_PER_CM if unit is RulerUnit.MM else MM_PER_INCH) / mean, ticks, flag)


def _in_unit(scales: list[Graduation], unit: RulerUnit) -> list[Graduation]:
    """An inch in tenths looks like a centimetre, so it is known only where it lies beside one."""
    decimal = [scale for scale in scales if scale.division is Division.DECIMAL]

    def is_inch(scale: Graduation) -> bool:
        ratios = (scale.unit / other.unit * MM_PER_CM / MM_PER_INCH for other in decimal)
        return scale.division is Division.FRACTIONAL or any(
            abs(ratio - 1) < MAX_DISAGREEMENT for ratio in ratios
        )

    return [scale for scale in scales if is_inch(scale) == (unit is RulerUnit.INCH)]
