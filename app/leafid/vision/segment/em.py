"""Two clusters of saturation and value by expectation-maximisation, as in Carranza-Rojas and Mata-Montero."""

import cv2
import numpy as np

from leafid.core.arrays import Mask, Rgb
from leafid.vision.masks import as_bytes, frame_contact, label

BINS = 32
ROUNDS = 20
MIN_PART = 0.02  # of the largest part's area


def em_mask(rgb: Rgb) -> Mask:
    """The leaf by sections 3.2 and 3.3.3 of Carranza-Rojas and Mata-Montero; empty if there is none.

    EM runs over the 2-D histogram, which gives what it would over the binned pixels.
    """
    hsv = as_bytes(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
    counts = cv2.calcHist([hsv], [1, 2], None, [BINS, BINS], [0, 256, 0, 256]).ravel().astype(np.float64)
    points = (np.indices((BINS, BINS)).reshape(2, -1).T + 0.5) / BINS
    leafiness = points[:, 0] - points[:, 1]
    leaf = (leafiness > np.average(leafiness, weights=counts)).astype(np.float64)
    for _ in range(ROUNDS):
        odds = _log_density(points, counts * leaf) - _log_density(points, counts * (1 - leaf))
        leaf = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    table = as_bytes(leaf.reshape(BINS, BINS) > 0.5)
    mask = table[hsv[..., 1] // (256 // BINS), hsv[..., 2] // (256 // BINS)]
    if frame_contact(mask) > sum(mask.shape):
        mask = 1 - mask

    labels, stats = label(mask)
    areas = stats[1:, cv2.CC_STAT_AREA]
    kept = np.flatnonzero(areas >= MIN_PART * areas.max(initial=0)) + 1
    if len(kept) > 1:
        frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
        contact = np.bincount(frame, minlength=len(stats))[kept]
        kept = np.delete(kept, contact.argmax()) if contact.any() else kept
    return as_bytes(labels == kept[areas[kept - 1].argmax()]) if len(kept) else mask


def _log_density(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of one weighted Gaussian cluster, with its prior."""
    total = weights.sum() + 1e-9
    offsets = points - weights @ points / total
    spread = (offsets.T * weights) @ offsets / total + np.eye(2) / BINS**2 / 4
    distance = np.sum(offsets @ np.linalg.inv(spread) * offsets, axis=1)
    return np.asarray(np.log(total) - (np.log(np.linalg.det(spread)) + distance) / 2)
