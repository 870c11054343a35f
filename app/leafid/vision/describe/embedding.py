"""The descriptor of a cut-out leaf: what the small model makes of it, with its form and histograms."""

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask, Rgb, signed_bytes
from leafid.vision.describe.form import form_measures
from leafid.vision.describe.pose import Pose
from leafid.vision.masks import as_bytes
from leafid.vision.model.embedder import Embedder
from leafid.vision.model.networks import PATCH
from leafid.vision.segment.cutouts import Cutout

SIDE_PATCHES = 14
LEAF_BRIGHTNESS = 105
TOKEN_STEPS = 400  # byte steps for a length of 1
FORM_STEPS = 32


def cutout_descriptor(leaf: Cutout, blade: Mask, pose: Pose, histograms: bytes, embedder: Embedder) -> bytes:
    """CUTOUT_BYTES bytes: the model's tokens, the form measures, then `histograms` as given.

    The tokens are the class token and the leaf-weighted patch mean of each kept block (DINOv2; Oquab et al.
    2024). Nothing is projected yet, so that new fusion weights need no picture decoded again.
    """
    picture, cover = _cut_out(leaf, blade, pose)
    # The model sees the leaf's patches and six of the white ones, which keep it sure of what is backdrop.
    wanted = cover > 0.005
    wanted[[0, SIDE_PATCHES // 2, -1], :: SIDE_PATCHES - 1] = True
    tokens = embedder.small.tokens(picture, as_bytes(wanted))
    pooled = np.stack([tokens[:, 0], (cover[wanted] + 1e-6) @ tokens[:, 1:]], axis=1)
    pooled *= TOKEN_STEPS / np.linalg.norm(pooled, axis=-1, keepdims=True)
    values = np.concatenate([pooled.ravel(), FORM_STEPS * form_measures(blade, leaf.mask, pose)])
    return signed_bytes(values) + histograms


def _cut_out(leaf: Cutout, blade: Mask, pose: Pose) -> tuple[Rgb, Floats]:
    """The posed leaf filling a white square, and its share of each patch."""
    side = SIDE_PATCHES * PATCH
    scale = (side - 4) / max(pose.width, pose.length)
    alpha = pose.place(blade * np.uint8(255), scale, (side, side), cv2.BORDER_CONSTANT)
    pixels = _toned(pose.place(leaf.rgb, scale, (side, side)), as_bytes(alpha > 127), leaf.light)
    weight = alpha.astype(np.float32) / 255
    cover = np.asarray(
        cv2.resize(weight, (SIDE_PATCHES, SIDE_PATCHES), interpolation=cv2.INTER_AREA), np.float32
    )
    return as_bytes(cv2.blendLinear(pixels, np.full_like(pixels, 255), weight, 1 - weight)), cover


def _toned(rgb: Rgb, mask: Mask, light: tuple[float, float, float] | None) -> Rgb:
    """Take out the colour of the light, which paper shows, and bring the leaf to one brightness."""
    gain = np.ones(3)
    if light and min(light) > 0.55 * max(light) > 20:
        gain = np.mean(light) / np.array(light)
    brightness = np.array(cv2.mean(rgb, mask)[:3]) * gain @ [0.3, 0.59, 0.11]
    return as_bytes(cv2.transform(rgb, np.diag(gain * min(LEAF_BRIGHTNESS / max(brightness, 1), 4))))
