"""What people are shown of a leaf: thumbnails and its outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafid.core.arrays import Rgb
from leafid.vision.decode.resize import shrink
from leafid.vision.masks import as_bytes, outlines
from leafid.vision.segment.cutouts import Cutout
from leafid.vision.segment.public import THUMBNAIL_SIDE, public_foliage, public_leaf

THUMBNAIL_QUALITY = 82
MINIATURE_SIDE = 32
MAX_POLYGONS = 50
Outline = list[list[tuple[float, float]]]


@dataclass(frozen=True)
class Thumbnails:
    """JPEG files without metadata."""

    cutout: bytes
    """The plant alone on white."""
    sure: bool
    """Whether the cut-out is beyond doubt of plant pixels only. If not, a curator must publish it."""
    frame: bytes
    """The whole picture with the outline drawn on it, for admins."""
    miniature: bytes
    """Not a file: the whole picture as MINIATURE_SIDE² grey pixels, by which studies find copies."""


def outline_of(leaf: Cutout, size: tuple[int, int]) -> Outline:
    """Polygons in the pixels of a picture of this width and height, the longest first."""
    corner, far = np.reshape(leaf.box, (2, 2)) * size
    zoom = (far - corner) / leaf.mask.shape[::-1]
    shapes = sorted(outlines(leaf.mask), key=len, reverse=True)[:MAX_POLYGONS]
    polygons = ((cv2.approxPolyDP(shape, 0.8, closed=True)[:, 0] + 0.5) * zoom + corner for shape in shapes)
    return [[(x, y) for x, y in polygon.round(1).tolist()] for polygon in polygons if len(polygon) > 2]


def thumbnails_of(rgb: Rgb, leaf: Cutout | None) -> Thumbnails:
    """From the whole picture and its leaf, if it has one. Each is at most THUMBNAIL_SIDE pixels long."""
    frame = shrink(rgb, THUMBNAIL_SIDE).copy()
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    miniature = cv2.resize(grey, (MINIATURE_SIDE, MINIATURE_SIDE), interpolation=cv2.INTER_AREA)
    plant, sure = public_leaf(leaf) if leaf else public_foliage(rgb)
    if leaf:
        polygons = [
            np.rint(np.array(each) - 0.5).astype(np.int32) for each in outline_of(leaf, frame.shape[1::-1])
        ]
        cv2.polylines(frame, polygons, isClosed=True, color=(255, 0, 255), lineType=cv2.LINE_AA)
    cutout = as_bytes(cv2.copyTo(plant.rgb, plant.mask, np.full_like(plant.rgb, 255)))
    return Thumbnails(
        jpeg(cutout, THUMBNAIL_QUALITY), sure, jpeg(frame, THUMBNAIL_QUALITY), miniature.tobytes()
    )


def jpeg(rgb: Rgb, quality: int = 90) -> bytes:
    """Height × width × 3 pixels as a file without metadata. `quality` is from 1 to 100."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
