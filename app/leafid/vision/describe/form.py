"""Plain measures of a leaf's overall form, which a change of camera hardly moves."""

import cv2
import numpy as np

from leafid.core.arrays import Floats, Mask
from leafid.vision.describe.pose import Pose
from leafid.vision.masks import as_bytes, disk, outlines

SIDE = 128
STATIONS = 24
HARMONICS = 24


def form_measures(blade: Mask, whole: Mask, pose: Pose) -> Floats:
    """74 unitless values of about unit range, from the masks of the blade and of the whole leaf.

    They are 14 proportions, 36 values of the width along the axis, and the amplitudes of the first 24 Fourier
    harmonics of the outline's distance from its centre.
    """
    scale = (SIDE - 4) / max(pose.length, pose.width)
    shape = as_bytes(pose.place(blade * np.uint8(255), scale, (SIDE, SIDE), cv2.BORDER_CONSTANT) > 60)
    shape[SIDE // 2, SIDE // 2] |= not shape.any()
    area = cv2.countNonZero(shape)
    edge = np.concatenate(outlines(shape))
    hull = cv2.contourArea(cv2.convexHull(edge)) + np.sqrt(area)
    stalk = max(cv2.countNonZero(whole) / pose.area - 1, 0)
    reach = cv2.minEnclosingCircle(np.concatenate(outlines(whole)))[1] / max(
        cv2.minEnclosingCircle(np.concatenate(outlines(blade)))[1], 1
    )
    slender = np.log(pose.length / pose.width)
    proportions = [
        slender,
        np.tanh(2 * slender),
        np.log(area / SIDE**2) / 2,
        2 * np.sqrt(abs(1 - area / hull)),
        3 * pose.area / (pose.length * pose.width),
        np.log(len(edge) / np.sqrt(area)),
        3 * np.sqrt(min(stalk, 0.1)),
        2 * np.log(min(reach, 2)),
    ]
    # What an opening removes is lobes and teeth; what a closing adds is sinuses.
    for radius in (2, 4, 8):
        for step in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
            changed = cv2.countNonZero(cv2.morphologyEx(shape, step, disk(radius)))
            proportions.append(np.log(changed / area + 0.003) / 3)

    widths = shape.sum(axis=1)[edge[:, 1].min() : edge[:, 1].max() + 1]
    stations = (1 - np.cos(np.linspace(0.12, np.pi - 0.12, STATIONS))) / 2  # closest at the tip and the base
    profile = np.interp(stations * (len(widths) - 1), np.arange(len(widths)), widths) / widths.mean()
    # Which end is up is not always certain, so the ends enter as their mean and their difference.
    half = STATIONS // 2
    ends = [
        (profile + profile[::-1])[:half] / 2,
        (profile - profile[::-1])[:half] / 3,
        np.abs(profile - profile[::-1])[:half] / 2,
    ]

    outline = max(outlines(shape), key=len) @ np.array([1, 1j])
    along = np.cumsum(np.abs(outline - np.roll(outline, 1)))
    even = np.interp(np.linspace(0, along[-1], 256, endpoint=False), along, outline)
    radii = np.abs(even - even.mean()) + 1e-3
    harmonics = 2 * np.sqrt(np.abs(np.fft.rfft(radii / radii.mean()))[1 : HARMONICS + 1] / 256)
    return np.concatenate([proportions, *ends, harmonics], dtype=np.float32)
