"""Pictures made for training: a leaf as another camera might show it, and things that are no leaf."""

import cv2
import numpy as np

from leafid.core.arrays import Floats, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.segment.cutouts import Cutout
from leafid.vision.thumbnails import jpeg


def _waves(random: np.random.Generator, size: tuple[int, int], cells: int) -> Floats:
    return cv2.resize(
        random.normal(0, 1, (cells, cells)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC
    )


def rephotographed(leaf: Cutout, random: np.random.Generator) -> bytes:
    """The leaf pressed and small in a scan, or bent, dim, glossy and shadowed in a snapshot."""
    snapshot = random.random() < 0.55
    side = int(np.exp(random.uniform(*np.log((130, 480) if snapshot else (45, 260)))))
    size = (side, side)
    scale = 0.68 * side / max(leaf.mask.shape)
    small = (max(1, round(leaf.mask.shape[1] * scale)), max(1, round(leaf.mask.shape[0] * scale)))
    posed = cv2.getRotationMatrix2D((small[0] / 2, small[1] / 2), random.uniform(0, 360), 1)
    posed[:, 2] += (side - np.array(small)) / 2
    x, y = np.meshgrid(*[np.arange(side, dtype=np.float32)] * 2)
    bend = side * (0.014 if snapshot else 0.005)
    x = side / 2 + (x - side / 2) * random.choice([-1, 1]) * random.uniform(1, 1.2 if snapshot else 1.05)
    x, y = (np.float32(each + bend * _waves(random, size, 4)) for each in (x, y))
    pixels, alpha = (
        cv2.remap(cv2.warpAffine(resize(each, *small), posed, size), x, y, cv2.INTER_LINEAR).astype(
            np.float32
        )
        / 255
        for each in (leaf.rgb, leaf.mask * np.uint8(255))
    )

    own = np.array(cv2.mean(leaf.rgb, leaf.mask)[:3], np.float32) / 255 + 0.01
    green = np.array([random.uniform(0.55, 1.05), 1, random.uniform(0.25, 0.85)])
    hue = own / own[1] if np.ptp(own) > 0.03 and random.random() < 0.4 else green
    colour = hue * random.uniform(0.13, 0.58)
    pixels = colour * np.maximum(1 + (pixels / own - 1) * random.uniform(0.35, 1.15), 0).clip(0, 1.6)
    paper = np.full(size, random.uniform(0.8, 1), np.float32)
    if snapshot:
        pixels = pixels * np.exp(0.14 * _waves(random, size, 6))[..., None]
        pixels += random.uniform(0, 0.09) * np.maximum(_waves(random, size, 8), 0)[..., None]
        shadow = np.roll(alpha, np.rint(random.normal(0, 0.015 * side, 2)).astype(int), (0, 1))
        paper *= 1 - random.uniform(0.1, 0.55) * cv2.GaussianBlur(
            shadow, (0, 0), side * random.uniform(0.005, 0.03)
        )
    picture = paper[..., None] + (pixels - paper[..., None]) * alpha[..., None]
    if snapshot:
        picture *= (
            random.uniform(0.35, 1)
            * random.uniform(0.82, 1.1, 3)
            * np.exp(0.08 * _waves(random, size, 3))[..., None]
        )
    picture = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.3, 1.1 if snapshot else 0.6))
    picture = 255 * picture + random.normal(0, random.uniform(0.3, 2), (side, side, 1))
    return jpeg(picture.clip(0, 255).astype(np.uint8), int(random.integers(70, 96)))


def cropped(rgb: Rgb, random: np.random.Generator) -> bytes:
    """A random part of a picture, turned."""
    height, width = (np.array(rgb.shape[:2]) * random.uniform(0.55, 1, 2)).astype(int)
    top, left = random.integers(0, np.array(rgb.shape[:2]) - (height, width) + 1)
    return jpeg(np.rot90(rgb[top : top + height, left : left + width], random.integers(4)))


def clutter(random: np.random.Generator) -> bytes:
    """Writing, boxes, disks or colour gradients: nothing that grew."""
    side = 320
    if random.random() < 0.3:
        waves = np.stack(
            [_waves(random, (side, side), int(random.choice([3, 6, 24, 160]))) for _ in range(3)], axis=-1
        )
        return jpeg((128 + 60 * waves).clip(0, 255).astype(np.uint8))
    picture = np.full((side, side, 3), random.uniform(150, 255), np.uint8)
    kind = random.integers(3)
    for _ in range(random.choice([1, 3, 8])):
        hue = np.array(
            [[[random.uniform(85, 175), random.uniform(0, 255), random.uniform(20, 230)]]], np.uint8
        )
        colour = cv2.cvtColor(hue, cv2.COLOR_HSV2RGB)[0, 0].tolist()
        at, extent = random.uniform(70, 250, 2), random.uniform(40, 170, 2)
        if kind == 0:
            words = "".join(
                random.choice(list("abcdefghknrstuwxyz ABEHMRS0123456789"), random.integers(1, 14))
            )
            cv2.putText(picture, words, (int(at[0]) - 60, int(at[1])), 0, random.uniform(0.5, 3), colour, 2)
        elif kind == 1:
            corners = cv2.boxPoints((at.tolist(), extent.tolist(), random.uniform(0, 90)))
            cv2.fillConvexPoly(picture, corners.astype(np.int32), colour, cv2.LINE_AA)
        else:
            cv2.circle(
                picture, at.astype(int).tolist(), int(extent[0] / 2), colour, int(random.choice([-1, 4, 12]))
            )
    return jpeg(picture)
