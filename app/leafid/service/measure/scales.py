"""A table with a scale for each file."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from leafid.core.errors import InputError
from leafid.core.measuring import MeasureOptions
from leafid.service.measure.files import MeasureJob
from leafid.tables.reading import open_table

POINTS = ("x1", "y1", "x2", "y2")
NUMBERS = ("dpi", "px_per_mm", "mm_per_px", "pixels", "mm", *POINTS)
ALIASES = {
    "file": ("filename", "image", "photo", "picture", "path"),
    "dpi": ("ppi",),
    "px_per_mm": ("pixels_per_mm", "px/mm"),
    "mm_per_px": ("mm_per_pixel", "mm/px"),
    "pixels": ("px",),
    "mm": ("scale_mm",),
}
FORMS = "dpi; px_per_mm; mm_per_px; pixels and mm; or x1, y1, x2, y2 and mm"


def read_scales(path: Path, jobs: Sequence[MeasureJob], options: MeasureOptions) -> dict[str, MeasureOptions]:
    """By name, for each file that the table lists, the options with its scale in place of theirs."""
    listed = _read(path, options.without_scale())
    keys = {
        job.name: _keys(os.path.abspath(job.source) if isinstance(job.source, Path) else job.name)
        for job in jobs
    }
    claims = Counter(key for own in keys.values() for key in own)
    scales = {}
    for name, own in keys.items():
        if key := next((each for each in own if each in listed), None):
            if claims[key] > 1 and key != _key(name):
                raise InputError(
                    f"{path.name}: '{key}' could be any of {claims[key]} pictures. Write it as {name}."
                )
            scales[name] = listed[key]
    if not scales:
        raise InputError(f"No row of {path.name} names one of the pictures, whose first is '{jobs[0].name}'.")
    return scales


def _read(path: Path, options: MeasureOptions) -> dict[str, MeasureOptions]:
    listed: dict[str, MeasureOptions] = {}
    with open_table(path, aliases={**dict.fromkeys(NUMBERS, ()), **ALIASES}, required=["file"]) as table:
        if not any(map(table.has, NUMBERS)):
            raise table.lacks(f"for a scale ({FORMS})")
        rows = list(table.rows("file", *NUMBERS))
        table.learn_decimal_mark(text for _, cells in rows for text in cells[1:])
        for line, (file, *cells) in rows:
            numbers = {
                name: table.number(text, line, name) for name, text in zip(NUMBERS, cells, strict=True)
            }
            given = {name: number for name, number in numbers.items() if number is not None}
            if not given:
                continue
            try:
                scaled = _with_scale(options, given)
                if not file:
                    raise InputError("There is a scale, but no file.")
                if listed.setdefault(_key(file), scaled) != scaled:
                    raise InputError(f"'{file}' has another scale further up.")
            except InputError as error:
                raise InputError(f"{table.name}, line {line}: {error}") from None
    return listed


def _with_scale(options: MeasureOptions, given: dict[str, float]) -> MeasureOptions:
    if any(number <= 0 for name, number in given.items() if name not in POINTS):
        raise InputError("A scale must be above 0.")
    if given.keys() == {"dpi"}:
        return replace(options, dpi=given["dpi"])
    if given.keys() == {"px_per_mm"}:
        return replace(options, px_per_mm=given["px_per_mm"])
    if given.keys() == {"mm_per_px"}:
        return replace(options, px_per_mm=1 / given["mm_per_px"])
    if given.keys() == {"pixels", "mm"}:
        return replace(options, px_per_mm=given["pixels"] / given["mm"])
    if given.keys() == {*POINTS, "mm"}:
        points = given["x1"], given["y1"], given["x2"], given["y2"]
        return replace(options, scale_points=points, scale_mm=given["mm"])
    raise InputError(f"Give one scale, as {FORMS}.")


def _key(name: str) -> str:
    return PurePosixPath(normalize("NFC", name).replace("\\", "/").casefold()).as_posix()


def _keys(name: str) -> list[str]:
    """How a table may name this file, the fullest first: with fewer folders, and without its ending."""
    parts = PurePosixPath(_key(name)).parts
    paths = [PurePosixPath(*parts[start:]) for start in range(len(parts))]
    return list(
        dict.fromkeys(each.as_posix() for path in paths if path.name for each in (path, path.with_suffix("")))
    )
