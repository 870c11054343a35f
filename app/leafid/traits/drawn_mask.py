"""The leaves of a mask that the user drew."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from leafid.core.arrays import Bytes, Mask
from leafid.core.errors import InputError, LeafidError, TooLargeError
from leafid.core.measuring import Flag
from leafid.traits.crops import MAX_LEAVES, MIN_AREA, LeafCrop
from leafid.traits.scale.page_image import MAX_SIDE, PageImage
from leafid.vision.decode.decoder import decode
from leafid.vision.decode.resize import stretch
from leafid.vision.masks import as_bytes, label

MIN_SHARE = 0.002
"""Of the largest region's area: a smaller one in a user's mask is a speck."""


@dataclass(frozen=True)
class DrawnMask:
    """A user's mask at a bit a pixel, since it is held while the photo is decoded."""

    bits: Bytes
    columns: int
    size: tuple[int, int]
    """Width and height before any reduction."""


def read_mask(data: bytes) -> DrawnMask:
    """A black and white picture, whose backdrop is the rim's colour."""
    try:
        drawn = decode(data, max_side=MAX_SIDE)
    except LeafidError as error:
        raise type(error)(f"The mask cannot be used. {error}") from None
    grey = cv2.cvtColor(drawn.rgb, cv2.COLOR_RGB2GRAY)
    low, high, _, _ = cv2.minMaxLoc(grey)
    white = grey > (low + high) / 2
    if np.concatenate([white[0], white[-1], white[:, 0], white[:, -1]]).mean() > 0.5:
        white = ~white
    return DrawnMask(np.packbits(white, axis=1), white.shape[1], drawn.size)


def _laid_on(view: PageImage, drawn: DrawnMask) -> Mask:
    (width, height), (photo_width, photo_height) = drawn.size, view.photo_size
    if abs(height - width * photo_height / photo_width) > 1 + 0.005 * height:
        raise InputError(
            f"The mask has {width}×{height} pixels and the photo {photo_width}×{photo_height}. "
            "Give a mask with the proportions of the upright photo."
        )
    white = np.unpackbits(drawn.bits, axis=1, count=drawn.columns) * np.uint8(255)
    warp = stretch(view.photo_size, (white.shape[1], white.shape[0])) @ view.to_photo
    warped = cv2.warpPerspective(white, warp, view.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return as_bytes(warped > 127)


def from_user(view: PageImage, drawn: DrawnMask) -> Iterator[LeafCrop]:
    """Every connected region of the mask is a leaf."""
    labels, stats = label(_laid_on(view, drawn))
    areas = stats[1:, cv2.CC_STAT_AREA]
    leaves = np.flatnonzero(areas >= max(MIN_AREA, MIN_SHARE * areas.max(initial=0))) + 1
    if len(leaves) > MAX_LEAVES:
        raise TooLargeError(f"The mask has {len(leaves)} regions; the limit is {MAX_LEAVES}.")
    labels = labels.astype(np.min_scalar_type(len(stats)))  # they are held while each leaf is measured
    for number in leaves:
        x, y, width, height, _ = stats[number].tolist()
        window = np.s_[y : y + height, x : x + width]
        yield LeafCrop(
            view.rgb[window],
            (labels[window] == number).view(np.uint8),
            (x, y),
            flags=frozenset([Flag.USER_MASK]),
        )
