"""Light, shadows and cameras."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Floats, Rgb
from training.segmenter.paints import blob, fill, lit, log_uniform, noise, turned


@dataclass(frozen=True)
class Light:
    darkness: float
    offset: Floats
    """Of shadows, in pixels."""
    blur: float

    @classmethod
    def any(cls, random: Generator, size: float) -> "Light":
        """For leaves of this length in pixels."""
        darkness = random.choice([0, random.uniform(0.1, 0.55), random.uniform(0.5, 0.95)], p=[0.3, 0.3, 0.4])
        distance = min(size, 300) * log_uniform(random, 0.01, 0.12)
        return cls(
            darkness,
            turned(np.array([distance, 0]), random.uniform(0, 7)),
            0.4 + distance * log_uniform(random, 0.08, 0.9),
        )

    @property
    def reach(self) -> int:
        return int(2 * np.abs(self.offset).max() + 3 * self.blur)

    def shaded(self, rgb: Rgb, cover: Floats, random: Generator) -> Rgb:
        """A leaf curls, so its shadow is further out in some places."""
        size = cover.shape[::-1]
        height = np.abs(1 + random.uniform(0, 0.5) * noise(random, cover.shape, max(size) / 2)).clip(0, 2)
        rows, columns = np.mgrid[: size[1], : size[0]].astype(np.float32)
        across, down = self.offset.astype(np.float32)
        shadow = cv2.remap(cover, columns - across * height, rows - down * height, cv2.INTER_LINEAR)
        shadow = self.darkness * cv2.blur(
            cv2.blur(shadow, (1 + int(2 * self.blur),) * 2), (1 + int(2 * self.blur),) * 2
        )
        # The backdrop and the leaf light the shadow in their own colours.
        ground = np.array(cv2.mean(rgb)[:3]) + 20
        tint = (ground.mean() / ground) ** random.uniform(-0.2, 0.8) * random.uniform(0.92, 1.08, 3)
        return lit(rgb, cv2.merge([(1 - shadow).clip(0.02) ** np.float32(power) for power in tint]))


def photographed(rgb: Rgb, random: Generator) -> Rgb:
    """A square picture in other light, through another camera."""
    size = len(rgb)
    if random.random() < 0.45:
        light = np.exp(random.uniform(0, 0.3) * noise(random, rgb.shape, size * random.uniform(0.6, 2)))
        if random.random() < 0.3:  # the photographer's shadow
            outline = blob(random, random.uniform(0, size, 2), size * random.uniform(0.3, 0.7), 0.4)
            shadow = fill(np.zeros((size, size), np.uint8), outline[:: random.choice([1, 7])])
            shadow = cv2.blur(shadow, (int(log_uniform(random, 2, 50)),) * 2)
            light *= 1 - random.uniform(0.15, 0.6) / 255 * shadow
        rgb = lit(rgb, light / light.max() ** 0.7)
        cast = np.exp(random.normal(0, 0.07, 3)) * random.choice([1, random.uniform(0.4, 1.15)])
        rgb = cv2.transform(rgb, np.diag(cast))
    if random.random() < 0.07:
        rgb = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    blur = random.choice([0, 0, random.uniform(0.4, 1.2)])
    rgb = cv2.GaussianBlur(rgb, (0, 0), blur) if blur else rgb
    side = int(size * random.choice([1, 1, 1, 1, 1, random.uniform(0.25, 0.8)]))
    rgb = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)
    if random.random() < 0.5:
        rgb = cv2.add(
            rgb,
            cv2.merge([random.uniform(0, 5) * random.standard_normal((side, side), np.float32)] * 3),
            dtype=cv2.CV_8U,
        )
    if random.random() < 0.4:
        rgb = cv2.imdecode(
            cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 96))])[1],
            cv2.IMREAD_COLOR,
        )
    return cv2.resize(rgb, (size, size))
