"""What lies beside leaves and is none: rulers, labels, coins, charts, pens and hands."""

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from leafid.core.arrays import Bytes, Floats, Rgb
from training.segmenter.paints import (
    any_colour,
    fill,
    flat,
    hsv,
    lit,
    log_uniform,
    mixed,
    noise,
    paper_colour,
    stroke,
)
from training.segmenter.specimens import Specimen

SIDE = 240
LETTERS = list(string.ascii_lowercase * 2 + string.ascii_uppercase + string.digits * 3 + " " * 14 + "....,-")
FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_COMPLEX, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX)


def _solid(rgb: Rgb, alpha: Bytes | None = None, ink: Bytes | None = None) -> Specimen:
    alpha = np.full(rgb.shape[:2], 255, np.uint8) if alpha is None else alpha
    return Specimen(rgb, alpha, ink=ink)


def _ink(random: Generator, ground: Floats) -> Floats:
    if ground.mean() < 90:
        return paper_colour(random)
    return hsv(random, (190, 370), (0, 0.9), (0, 0.15 if random.random() < 0.7 else 0.6))


def write(canvas: Bytes, random: Generator, ink: Floats | float) -> None:
    """Lines of print or of scrawl."""
    height, width = canvas.shape[:2]
    lines = round(log_uniform(random, 1, max(1.1, height / 18)))
    pitch, font, by_hand = 0.85 * height / lines, random.choice(FONTS), random.random() < 0.25
    for line in range(lines):
        left, level = random.uniform(0.03, 0.2) * width, (line + 1) * pitch
        if by_hand:
            steps = np.linspace(left, width * random.uniform(0.5, 0.95), int(12 * width / pitch) + 8)
            loops = cv2.blur(random.normal(0, 0.3 * pitch, (len(steps), 2)), (1, 3))
            stroke(canvas, np.column_stack([steps, 0 * steps + level - pitch / 3]) + loops, ink, pitch / 16)
        else:
            text = "".join(random.choice(LETTERS, int(random.uniform(0.6, 2.4) * width / pitch) + 1))
            colour, weight = np.atleast_1d(ink).tolist(), 1 + int(random.uniform(0, pitch / 14))
            cv2.putText(
                canvas,
                text,
                (int(left), int(level)),
                font,
                pitch / random.uniform(32, 50),
                colour,
                weight,
                cv2.LINE_AA,
            )


def _label_colour(random: Generator) -> Floats:
    manila, leafy = (
        hsv(random, (25, 55), (0.2, 0.65), (0.6, 0.98)),
        hsv(random, (50, 150), (0.25, 0.9), (0.4, 1)),
    )
    return (paper_colour(random), manila, leafy, any_colour(random))[
        random.choice(4, p=[0.56, 0.2, 0.09, 0.15])
    ]


def copied_label(rgb: Rgb, random: Generator) -> Specimen:
    """A piece of a real one, on paper of any colour."""
    rgb = cv2.resize(rgb, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    tint = _label_colour(random) / (np.median(rgb, axis=(0, 1)) + 1)
    return _solid(cv2.transform(rgb, np.diag(tint)), ink=strokes_of(rgb))


def strokes_of(rgb: Rgb) -> Bytes:
    """255 on thin dark lines."""
    darker = cv2.morphologyEx(
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8)
    )
    return (darker > 35) * np.uint8(255)


def label(random: Generator) -> Specimen:
    colour = _label_colour(random)
    strokes, ink = np.zeros((int(SIDE * random.uniform(0.22, 0.9)), SIDE), np.uint8), _ink(random, colour)
    if random.random() < 0.06:
        bars = cv2.resize(random.integers(0, 2, (1, 60), np.uint8), (SIDE - 40, 1), interpolation=0)[0]
        strokes[8 : len(strokes) * 2 // 3, 20:-20][:, bars > 0] = 255
    elif colour.argmax() == 1 or random.random() < 0.8:  # blank and green is a piece of leaf
        write(strokes, random, 255)
    rgb = mixed(flat(strokes.shape, colour), ink, strokes / np.float32(255) * random.uniform(0.55, 1))
    if random.random() < 0.4:
        cv2.rectangle(rgb, (0, 0), (SIDE - 1, len(rgb) - 1), ink.tolist(), int(random.integers(1, 6)))
    alpha = None
    if random.random() < 0.12:
        centre = SIDE // 2, len(rgb) // 2
        alpha = cv2.ellipse(np.zeros(rgb.shape[:2], np.uint8), centre, centre, 0, 0, 360, 255, cv2.FILLED)
    return _solid(rgb, alpha, strokes)


def writing(random: Generator) -> Specimen:
    alpha = np.zeros((int(SIDE * random.uniform(0.12, 0.5)), SIDE), np.uint8)
    write(alpha, random, 255)
    return _solid(flat(alpha.shape, _ink(random, np.full(3, 255 * (random.random() < 0.75)))), alpha, alpha)


def ruler(random: Generator) -> Specimen:
    wood, steel = (
        hsv(random, (28, 55), (0.25, 0.7), (0.6, 0.95)),
        hsv(random, (0, 360), (0, 0.1), (0.05, 0.8)),
    )
    colour = (paper_colour(random), wood, steel, any_colour(random))[
        random.choice(4, p=[0.3, 0.3, 0.25, 0.15])
    ]
    height = int(2 * SIDE * random.uniform(0.05, 0.22))
    rgb, ink = flat((height, 2 * SIDE), colour), _ink(random, colour)
    pitch, numbered, tick = (
        log_uniform(random, 2.5, 14),
        random.random() < 0.7,
        random.uniform(0.2, 0.4) * height,
    )
    for number, x in enumerate(np.arange(6, 2 * SIDE - 4, pitch)):
        stroke(
            rgb, np.array([(x, 0), (x, tick * (1 + 0.5 * (numbered and number % 5 == 0)))]), ink, pitch / 6
        )
        if numbered and number % 10 == 0:
            cv2.putText(
                rgb, str(number // 10), (int(x), height - 4), 0, height / 90, ink.tolist(), 1, cv2.LINE_AA
            )
    return _solid(rgb)


def chart(random: Generator) -> Specimen:
    cells = random.integers(1, 5), random.integers(4, 13)
    colours = np.array([any_colour(random) for _ in range(np.prod(cells))]).reshape(*cells, 3)
    kind = random.random()
    if kind < 0.2:
        colours[:] = np.linspace(0, 255, cells[1])[:, None]
    elif kind < 0.4:
        colours[:] = 15 + 230 * random.integers(0, 2, (*cells, 1))
    step = SIDE // cells[1]
    rgb = cv2.resize(colours.astype(np.uint8), None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)
    border, level = int(random.integers(0, 5)), random.choice([15, 15, 240])
    for offset in range(border):
        rgb[offset::step] = rgb[:, offset::step] = level
    return _solid(cv2.copyMakeBorder(rgb, *[2 * border] * 4, cv2.BORDER_CONSTANT, value=[int(level)] * 3))


def coin(random: Generator) -> Specimen:
    """Or a washer, or a dot."""
    metals = (
        hsv(random, (12, 48), (0.35, 0.8), (0.4, 0.9)),
        hsv(random, (0, 60) if random.random() < 0.5 else (0, 360), (0, 0.25), (0.05, 0.9)),
        hsv(random, (20, 55), (0.04, 0.3), (0.5, 0.95)),
    )
    colour = metals[random.integers(3)]
    radius = SIDE // 4
    rgb = flat((2 * radius + 3,) * 2, colour)
    alpha = cv2.circle(
        np.zeros(rgb.shape[:2], np.uint8), (radius + 1,) * 2, radius, 255, cv2.FILLED, cv2.LINE_AA
    )
    if random.random() < 0.75:
        cv2.circle(rgb, (radius + 1,) * 2, radius - 4, (random.uniform(0.7, 1.1) * colour).tolist(), 2)
        write(rgb[20:-20, 20:-20], random, colour * random.uniform(0.6, 1))
        tarnish = (random.uniform(0, 0.6) * noise(random, alpha.shape, log_uniform(random, 4, 40))).clip(0, 1)
        rgb = mixed(rgb, colour * (0.9, 0.78, 0.62), tarnish)
        rgb = lit(
            rgb,
            np.exp(sum(random.uniform(0, 0.2) * noise(random, alpha.shape, each) for each in (5, 15, 50))),
        )
    if random.random() < 0.3:
        cv2.circle(
            alpha, (radius + 1,) * 2, int(radius * random.uniform(0.12, 0.6)), 0, cv2.FILLED, cv2.LINE_AA
        )
    return _solid(rgb, alpha)


def swatch(random: Generator) -> Specimen:
    """A plain shape for scale, in no leaf's colour."""
    bright, grey = hsv(random, (185, 365), (0.6, 1), (0.65, 1)), hsv(random, (0, 360), (0, 0.08), (0, 0.6))
    height = random.choice([SIDE, int(SIDE * random.uniform(0.04, 1))])
    colour = (bright, grey, paper_colour(random))[random.choice(3, p=[0.5, 0.3, 0.2])]
    alpha = np.full((height, SIDE), 255, np.uint8)
    if height == SIDE and random.random() < 0.35:
        corners = np.linspace(0, 2 * np.pi, random.choice([3, 6, 60, 60]), endpoint=False)
        fill(alpha := 0 * alpha, SIDE / 2 * (1 + np.column_stack([np.cos(corners), np.sin(corners)])))
    return _solid(flat(alpha.shape, colour), alpha)


def pen(random: Generator) -> Specimen:
    width = int(random.integers(10, 24))
    rgb = flat((width, SIDE), any_colour(random))
    rgb[:, : random.integers(20, 90)] = hsv(random, (0, 360), (0, 1), (0, 1))
    rgb[:, -25:] = hsv(random, (20, 50), (0, 0.4), (0.1, 0.9))
    outline = np.array([(0, 0), (SIDE - 25, 0), (SIDE, width // 2), (SIDE - 25, width), (0, width)])
    alpha = cv2.fillPoly(np.zeros(rgb.shape[:2], np.uint8), [outline], 255)
    return _solid(lit(rgb, np.tile(0.6 + 0.5 * np.sin(np.linspace(0, 3, width))[:, None], SIDE)), alpha)


def hand(random: Generator) -> Specimen:
    alpha = np.zeros((SIDE, SIDE), np.uint8)
    palm = np.array([SIDE / 2, 0.6 * SIDE])
    stroke(alpha, np.array([palm, (SIDE / 2, SIDE)]), 255, random.uniform(55, 75))
    cv2.circle(alpha, palm.astype(int).tolist(), 45, 255, cv2.FILLED)
    for angle in np.array([-1.1, -0.38, -0.1, 0.18, 0.46]) * random.uniform(0.8, 1.3):
        tip = palm + random.uniform(100, 130) * np.array([np.sin(angle), -np.cos(angle)])
        stroke(alpha, np.array([palm, tip]), 255, random.uniform(18, 25))
    roundness = np.minimum(cv2.distanceTransform(alpha, cv2.DIST_L2, 3) / 12, 1) ** 0.5
    shading = (
        1
        - random.uniform(0, 0.4) * (1 - roundness)
        + random.uniform(0, 0.05) * noise(random, alpha.shape, 14)
    )
    return _solid(lit(flat(alpha.shape, hsv(random, (8, 28), (0.22, 0.52), (0.4, 0.97))), shading), alpha)


def tape(random: Generator) -> Specimen:
    strip = _solid(flat((int(SIDE * log_uniform(random, 0.04, 0.3)), SIDE), paper_colour(random)))
    return _solid(strip.rgb, (strip.alpha * random.uniform(0.8, 1)).astype(np.uint8))


KINDS = {
    # Its share, and the range of its length as a share of the scene's.
    ruler: (0.3, 0.35, 1.4),
    chart: (0.16, 0.15, 0.9),
    coin: (0.26, 0.025, 0.25),
    swatch: (0.14, 0.04, 0.5),
    pen: (0.06, 0.3, 0.8),
    hand: (0.08, 0.6, 1.4),
}


def any_kind(random: Generator) -> Callable[[Generator], Specimen]:
    return random.choice(list(KINDS), p=[each[0] for each in KINDS.values()])
