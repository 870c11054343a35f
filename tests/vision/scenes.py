"""Drawn leaves in the settings that people photograph them in. Each gives a picture and the true mask."""

import cv2
import numpy as np

from leafid.demo.drawings import SPECIES, draw

SIZE = (800, 600)


def png(rgb):
    return cv2.imencode(".png", rgb[..., ::-1])[1].tobytes()


def iou(found, truth):
    return np.sum((found > 0) & (truth > 0)) / np.sum((found > 0) | (truth > 0))


def laid_on(ground, species=SPECIES[0], *, tint=(1, 1, 1), shadow=0.0, scale=0.75):
    drawing = draw(species, 3, size=SIZE, angle=75)
    matrix = cv2.getRotationMatrix2D((SIZE[0] / 2, SIZE[1] / 2), 0, scale)
    mask = cv2.warpAffine((drawing.mask > 0).astype(np.float32), matrix, SIZE)
    leaf = cv2.warpAffine(drawing.rgb, matrix, SIZE) * np.array(tint)
    ground = np.broadcast_to(np.asarray(ground, float), leaf.shape)
    ground = ground * (1 - shadow * cv2.GaussianBlur(np.roll(mask, (16, 20), (0, 1)), (0, 0), 7))[..., None]
    mixed = ground + (leaf - ground) * mask[..., None] + np.random.default_rng(0).normal(0, 2, leaf.shape)
    return mixed.clip(0, 255).astype(np.uint8), mask > 0.5


def paper():
    return np.full((SIZE[1], SIZE[0], 3), 228, np.uint8)


def wood():
    grain = cv2.resize(np.random.default_rng(1).normal(1, 0.09, (150, 8)), SIZE)
    return (grain[..., None] * (150, 105, 66)).clip(0, 255).astype(np.uint8)


def uneven_light():
    rgb, mask = laid_on(paper(), shadow=0.4)
    return (rgb * np.linspace(0.3, 1, SIZE[0])[:, None] * (1, 0.92, 0.8)).astype(np.uint8), mask


def sheet_on_table():
    ground = wood() // 2
    cv2.fillConvexPoly(ground, np.array([[130, 70], [690, 95], [670, 540], [110, 510]]), (225, 225, 220))
    return laid_on(ground, scale=0.6)


def ruler_chart_and_label():
    ground = paper()
    cv2.rectangle(ground, (60, 545), (640, 585), (225, 200, 90), -1)
    for x in range(70, 640, 12):
        cv2.line(ground, (x, 545), (x, 560), (20, 20, 20), 2)
    for row, colour in enumerate([(200, 30, 30), (40, 150, 50), (30, 40, 190), (235, 220, 30), (20, 20, 20)]):
        cv2.rectangle(ground, (720, 60 + 70 * row), (780, 130 + 70 * row), colour, -1)
    cv2.rectangle(ground, (20, 15), (250, 85), (40, 40, 40), 2)
    cv2.putText(ground, "No. 1207", (30, 65), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (30, 30, 30), 3)
    return laid_on(ground, scale=0.55)


def dried_under_tape():
    rgb, mask = laid_on((226, 218, 196), tint=(1.9, 0.85, 0.9))
    for x in (330, 470):
        cv2.line(rgb, (x, 130), (x + 25, 470), (238, 234, 222), 22)
    return rgb, mask


def lesion_at_the_margin():
    rgb, mask = laid_on(paper())
    row = np.flatnonzero(mask[:, 400])[0]
    spot = cv2.circle(np.zeros(mask.shape, np.uint8), (400, int(row)), 55, 1, -1) > 0
    rgb[spot & mask] = (176, 140, 84)
    return rgb, mask


def in_the_hand():
    ground = paper()
    cv2.line(ground, (330, 640), (380, 420), (205, 150, 122), 170)
    for x in (300, 370, 440, 510):
        cv2.line(ground, (380, 420), (x, 110), (200, 144, 118), 48)
    return laid_on(ground, shadow=0.2)


SCENES = {
    "white": lambda: laid_on((255, 255, 255)),
    "black": lambda: laid_on((8, 8, 10)),
    "pink": lambda: laid_on((240, 95, 150), shadow=0.4),
    "blue": lambda: laid_on((50, 90, 200), shadow=0.3),
    "wood": lambda: laid_on(wood(), shadow=0.3),
    "red leaf": lambda: laid_on(paper(), tint=(2.6, 0.35, 0.8), shadow=0.3),
    "yellow leaf": lambda: laid_on(paper(), tint=(3.2, 1.8, 1), shadow=0.2),
    "small leaf": lambda: laid_on(paper(), scale=0.15),
    "uneven light": uneven_light,
    "sheet on a table": sheet_on_table,
    "ruler, chart and label": ruler_chart_and_label,
    "dried, under tape": dried_under_tape,
    "lesion at the margin": lesion_at_the_margin,
    "in the hand": in_the_hand,
}
