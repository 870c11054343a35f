"""Learning the probes that find a leaf in clutter, from masked photos and from pasted cut-outs."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from leafid.core.arrays import Floats, Mask, Rgb
from leafid.vision.decode.resize import resize
from leafid.vision.segment.cutouts import Cutout
from leafid.vision.segment.patch_probes import logistic, patch_inputs

PIXEL_SIDE = 256


@dataclass(frozen=True)
class Masked:
    rgb: Rgb
    mask: Mask
    tokens: Floats
    group: int


def pasted(leaves: Sequence[Cutout], ground: Rgb, random: np.random.Generator) -> tuple[Rgb, Mask]:
    """The last leaf over the others on `ground`, sometimes lying on a drawn hand or held by its thumb."""
    side = PIXEL_SIDE
    size = [(side, side), (side, side * 3 // 4), (side * 3 // 4, side)][random.integers(3)]
    scene = resize(ground, *size).astype(np.float32)
    middle = np.array(size) * (0.5 + random.normal(0, 0.06, 2))

    def lay(colours: Floats, alpha: Floats) -> None:
        shadow = cv2.GaussianBlur(np.roll(alpha, random.integers(-5, 6, 2), (0, 1)), (0, 0), 4)
        scene[:] *= 1 - random.uniform(0, 0.5) * shadow[..., None]
        scene[:] += (colours - scene) * alpha[..., None]

    def put(leaf: Cutout, at: Floats, length: float) -> Floats:
        small = (
            max(1, round(leaf.rgb.shape[1] * length / max(leaf.mask.shape))),
            max(1, round(leaf.rgb.shape[0] * length / max(leaf.mask.shape))),
        )
        matrix = cv2.getRotationMatrix2D((small[0] / 2, small[1] / 2), random.uniform(0, 360), 1)
        matrix[:, 2] += at - np.array(small) / 2
        inner = cv2.erode(leaf.mask, np.ones((3, 3), np.uint8)) * np.uint8(255)
        colours, alpha = (
            cv2.warpAffine(resize(each, *small), matrix, size).astype(np.float32)
            for each in (leaf.rgb, inner)
        )
        gain = random.uniform(70, 150) / max(cv2.mean(leaf.rgb, leaf.mask)[1], 25)
        lay(colours * gain * random.uniform(0.85, 1.15, 3) + random.uniform(0, 25), alpha / 255)
        return alpha / 255

    for leaf in leaves[:-1]:
        angle = random.uniform(0, 2 * np.pi)
        put(
            leaf,
            middle + side * random.uniform(0.38, 0.6) * np.array([np.cos(angle), np.sin(angle)]),
            side * random.uniform(0.4, 0.8),
        )
    scene[:] = cv2.GaussianBlur(scene, (0, 0), random.uniform(0.3, 1.6))
    if random.random() < 0.35:
        lay(*_hand(size, middle, random))
    mask = put(leaves[-1], middle, side * random.uniform(0.45, 0.95))
    scene += random.normal(0, 2, scene.shape)
    return cv2.GaussianBlur(scene, (0, 0), 0.5).clip(0, 255).astype(np.uint8), (mask > 0.5).astype(np.uint8)


def _hand(size: tuple[int, int], middle: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    shape = np.zeros(size[::-1], np.uint8)
    angle = random.uniform(0, 2 * np.pi)

    def towards(origin: Floats, turn: float, length: float) -> Floats:
        return origin + length * np.array([np.cos(angle + turn), np.sin(angle + turn)])

    palm = towards(middle, np.pi, random.uniform(10, 110))
    limbs = [(towards(palm, np.pi, 300), 85), (palm, 115)]
    limbs += [(towards(palm, turn, random.uniform(105, 145)), 27) for turn in (-1.1, -0.38, -0.1, 0.18, 0.46)]
    for end, thickness in limbs:
        cv2.line(shape, palm.astype(int).tolist(), end.astype(int).tolist(), 1, thickness)
    shading = 0.65 + 0.35 * np.minimum(cv2.distanceTransform(shape, cv2.DIST_L2, 3) / 14, 1) ** 0.5
    skin = random.uniform(110, 245) * np.array([1, random.uniform(0.68, 0.82), random.uniform(0.52, 0.7)])
    return shading[..., None] * skin, cv2.GaussianBlur(shape.astype(np.float32), (0, 0), 1)


def fit_logistic(
    inputs: Floats, labels: np.ndarray, strength: float, weights: Floats | None = None
) -> Floats:
    model = LogisticRegression(C=strength, max_iter=200, tol=3e-4).fit(inputs, labels, sample_weight=weights)
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)


def learn_probes(scenes: Sequence[Masked]) -> dict[str, Floats]:
    random = np.random.default_rng(0)
    labels = [
        cv2.resize(s.mask.astype(np.float32), s.tokens.shape[1::-1], interpolation=cv2.INTER_AREA) > 0.5
        for s in scenes
    ]

    def fit(inputs: list[Floats], truths: Sequence[np.ndarray], strength: float, count: int) -> Floats:
        picks = [random.permutation(truth.size)[:count] for truth in truths]
        return fit_logistic(
            np.concatenate(
                [each.reshape(-1, each.shape[-1])[pick] for each, pick in zip(inputs, picks, strict=True)]
            ),
            np.concatenate([truth.ravel()[pick] for truth, pick in zip(truths, picks, strict=True)]),
            strength,
        )

    plain = [patch_inputs(scene.tokens) for scene in scenes]
    probes = {"first": fit(plain, labels, 1.0, 80)}
    informed = [
        patch_inputs(s.tokens, logistic(each, probes["first"])) for s, each in zip(scenes, plain, strict=True)
    ]
    probes["second"] = fit(informed, labels, 1.0, 80)
    return probes
