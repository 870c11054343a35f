"""A leaf cut out of its picture, at the size at which it is described and shown."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafid.core.arrays import Mask, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.masks import as_bytes, close_holes, frame_contact, grown, window, without_specks
from leafid.vision.segment.edges import median_colour, refine
from leafid.vision.segment.regions import Region

TRACE_SIDES = (320, 560)
"""Pixels. A leaf is traced at its own resolution, brought into this range."""
MARGIN = 0.03
"""Of the leaf's length: what its window shows around it."""
MAX_FRAME_CONTACT = 0.02
"""Of the window's length."""
MAX_PORE = 12
"""Pixels. A hole of this area is noise."""
MIN_PIECE = 0.0005
"""Of the largest piece's area."""


@dataclass(frozen=True)
class Cutout:
    """A leaf within a window of the picture."""

    rgb: Rgb
    mask: Mask
    box: tuple[float, float, float, float]
    """The window's left, top, right and bottom, from 0 to 1."""
    light: tuple[float, float, float] | None = None
    """The backdrop's colour around the leaf, where it is plain."""
    among: int = 1
    """How many leaves the picture seems to hold."""

    def mask_at(self, size: tuple[int, int]) -> Mask:
        """The mask over the whole picture, at this width and height."""
        left, top, right, bottom = np.rint(np.multiply(self.box, size * 2)).astype(int)
        whole = np.zeros(size[::-1], np.uint8)
        if right > left and bottom > top:
            whole[top:bottom, left:right] = (
                resize(self.mask * np.uint8(255), right - left, bottom - top) > 127
            )
        return whole

    @property
    def touches_frame(self) -> bool:
        return bool(frame_contact(self.mask) > MAX_FRAME_CONTACT * max(self.mask.shape))


def clip(rgb: Rgb, mask: Mask) -> Cutout:
    """The window around a mask of the whole picture, which may be coarser than the picture."""
    x, y, across, down = cv2.boundingRect(mask)
    margin = 3 + MARGIN * max(across, down)
    whole = np.array(rgb.shape[1::-1] * 2)
    wanted = np.array([x - margin, y - margin, x + across + margin, y + down + margin]) / (
        mask.shape[::-1] * 2
    )
    left, top, right, bottom = edges = np.rint(wanted.clip(0, 1) * whole).astype(int)
    pixels = _at_trace_size(rgb[top:bottom, left:right])
    box = tuple((edges / whole).tolist())
    size = pixels.shape[1], pixels.shape[0]
    return Cutout(pixels, as_bytes(window(mask * np.uint8(255), box, size) > 127), box)


def trace(rgb: Rgb, region: Region) -> Cutout:
    """A region of the whole picture `rgb`, with its stalk and holes."""
    (rows, columns), pixels = region.pixels(rgb)
    pixels = _at_trace_size(pixels)
    mask = close_holes(without_specks(refine(pixels, region), MIN_PIECE), MAX_PORE)
    if (hidden := region.mask & (region.maps.other > 0.5)).any():  # tape is no texture, and may carry writing
        hidden = mask & resize(grown(hidden, 1), *mask.shape[::-1])
        pixels = pixels.copy()
        pixels[hidden > 0] = cv2.mean(pixels, mask - hidden)[:3]
    height, width = rgb.shape[:2]
    box = columns.start / width, rows.start / height, columns.stop / width, rows.stop / height
    light = median_colour(pixels[::4, ::4], 1 - grown(mask[::4, ::4], 2))
    return Cutout(pixels, mask, box, light if region.is_plain else None)


def _at_trace_size(pixels: Rgb) -> Rgb:
    scale = np.clip(max(pixels.shape[:2]), *TRACE_SIDES) / max(pixels.shape[:2])
    size = (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
    if scale > 1:
        return as_bytes(cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC))
    return resize(pixels, *size)
