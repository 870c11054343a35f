"""Shapes of known size, and scans and photos of them. Points are in millimetres."""

import io

import cv2
import numpy as np
from PIL import Image

from leafid.core.measuring import MeasureOptions, PaperSize
from leafid.traits.page import measure_page
from leafid.traits.scale import marker_sheet

GREEN, WHITE = (58, 118, 44), (250, 250, 247)
TURN = np.linspace(0, 2 * np.pi, 4000, endpoint=False)


def ellipse(length, width):
    return np.column_stack([length / 2 * np.cos(TURN), width / 2 * np.sin(TURN)])


def toothed(length, width, teeth=60, depth=0.025):
    return ellipse(length, width) * (1 + depth * np.sin(teeth * TURN))[:, None]


def lopsided(length):
    """No symmetry, so that its axes and their directions are firm."""
    radius = 1 + 0.16 * np.cos(3 * TURN) + 0.07 * np.sin(3 * TURN) + 0.05 * np.sin(5 * TURN + 1)
    return ellipse(length, 0.55 * length) * radius[:, None]


def rectangle(length, width):
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (length / 2, width / 2)


def stalk(start, length, width=1.4, bend=0.3):
    """An arc of this length that leaves `start` towards +x, and reaches a little back into the blade."""
    angles = np.linspace(-2 / length, 1, 60) * bend
    radius = length / bend
    sides = [
        np.column_stack([r * np.sin(angles), radius - r * np.cos(angles)])
        for r in (radius - width / 2, radius + width / 2)
    ]
    return np.vstack([sides[0], sides[1][::-1]]) + start


def placed(points, x, y, degrees=0):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([(cos, sin), (-sin, cos)]) + (x, y)


def area(points):
    return cv2.contourArea(points.astype(np.float32))


def perimeter(points):
    return cv2.arcLength(points.astype(np.float32), True)


def paint(rgb, shapes, px_per_mm, colour=GREEN):
    """Each pixel by how much of it a shape covers, sampled 6 × 6."""
    for shape in shapes:
        points = shape * px_per_mm
        left, top = np.maximum(np.floor(points.min(axis=0)), 0).astype(int)
        window = rgb[top : int(points[:, 1].max()) + 2, left : int(points[:, 0].max()) + 2]
        height, width = window.shape[:2]
        fine = np.zeros((6 * height, 6 * width), np.uint8)
        cv2.fillPoly(fine, [np.rint(((points - (left, top)) * 6 - 0.5) * 16).astype(np.int32)], 255, shift=4)
        cover = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)[..., None] / 255
        window[:] = np.rint(window * (1 - cover) + np.array(colour) * cover)
    return rgb


def scan(shapes, *, dpi=200, size=(130, 100), backdrop=WHITE):
    width, height = (round(side * dpi / 25.4) for side in size)
    return paint(np.full((height, width, 3), backdrop, np.uint8), shapes, dpi / 25.4)


def on_sheet(shapes, size=PaperSize.A4, px_per_mm=5):
    page = (
        marker_sheet.draw(size).convert("L").reduce(marker_sheet.PRINT_PX_PER_MM // px_per_mm).convert("RGB")
    )
    return paint(np.array(page), shapes, px_per_mm)


def photographed(rgb, *, tilt=20, roll=0, size=(1500, 2000), fill=0.72):
    """Through a pinhole camera, on a brown table, in uneven light, with blur and noise."""
    height, width = rgb.shape[:2]
    rotation = (
        cv2.Rodrigues(np.radians([0.0, 0, roll]))[0]
        @ cv2.Rodrigues(np.radians([0.8 * tilt, 0.6 * tilt, 0]))[0]
    )
    focal = 0.8 * max(size)
    camera = np.array([(focal, 0, size[0] / 2), (0, focal, size[1] / 2), (0, 0, 1)])
    pose = np.column_stack([rotation[:, :2], (0, 0, 0.8 * height / fill)])
    warp = camera @ pose @ np.array([(1, 0, -width / 2), (0, 1, -height / 2), (0, 0, 1)])
    seen = cv2.GaussianBlur(cv2.warpPerspective(rgb, warp, size, borderValue=(120, 84, 52)), (0, 0), 0.8)
    light = np.linspace(0.7, 0.92, size[0], dtype=np.float32)[:, None]
    noise = 2 * np.random.default_rng(0).standard_normal((*seen.shape[:2], 1), np.float32)
    return (seen * light + noise).clip(0, 255).astype(np.uint8)


def saved(pixels, file_format="PNG", **settings):
    file = io.BytesIO()
    fast = {"PNG": {"compress_level": 1}, "JPEG": {"quality": 92}}.get(file_format, {})
    Image.fromarray(pixels).save(file, file_format, **fast, **settings)
    return file.getvalue()


def measured(data, mask=None, **options):
    return measure_page(data, 0, MeasureOptions(**options), mask)


def only_leaf(data, mask=None, **options):
    (leaf,) = measured(data, mask, **options).leaves
    return leaf
