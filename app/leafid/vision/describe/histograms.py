"""The `histograms` descriptor of a leaf, and the variants that `leafid evaluate` compares."""

import re
from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np

from leafid.core.arrays import Bytes, Floats, Mask, Rgb
from leafid.vision.describe.curvature import hcos
from leafid.vision.describe.pose import Pose
from leafid.vision.describe.texture import Ring, compact, patterns
from leafid.vision.masks import as_bytes

LBPV_SCALE = 0.5  # finer texture than this tells more about the camera than about the leaf


def histogram_descriptors(rgb: Rgb, blade: Mask, pose: Pose, variants: Iterable[str]) -> dict[str, bytes]:
    """For each name of TEXTURE_VARIANTS, the blade's HCoS followed by that texture.

    `rgb` and `blade` have one height and width. Each byte is 255 × the square root of a bin's share. The
    descriptors are those of Carranza-Rojas and Mata-Montero (2016).
    """
    grey = as_bytes(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))

    @cache
    def posed(scale: float) -> tuple[Floats, Mask]:
        scale *= pose.standard_scale
        return pose.place(grey, scale).astype(np.float32), pose.silhouette(blade, scale)

    @cache
    def texture(kind: str, ring: Ring) -> Bytes:
        if kind == "LBP":
            return _coded(patterns(*posed(1), ring).counts)
        return _coded(compact(patterns(*posed(LBPV_SCALE), ring).variances, ring.points))

    shape = _coded(hcos(pose.silhouette(blade, pose.standard_scale))).tobytes()
    return {
        name: shape
        + b"".join(
            texture(name.split()[0], Ring(int(radius), int(points))).tobytes()
            for radius, points in re.findall(r"R(\d)P(\d+)", name)
        )
        for name in variants
    }


def _coded(histograms: Floats) -> Bytes:
    """Square roots keep the small bins in a byte, and keep which of two bins is the smaller."""
    shares = histograms / np.maximum(histograms.sum(axis=-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(255 * np.sqrt(shares)), np.uint8)
