"""`leafid measure`."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Annotated

from typer import Exit, Option

from leafid.cli.options import Photos, Workers
from leafid.cli.progress import progress_bar
from leafid.core.errors import InputError
from leafid.core.measuring import BAR_MM, Flag, MeasureOptions, Page, RulerUnit
from leafid.core.outputs import whole_file
from leafid.core.text import clean_text

ADVICE = {
    Flag.TOUCHING: "A leaf that touches another object may be partly hidden; check it with --overlays",
    Flag.CUT_OFF: "A leaf that reaches the edge of the frame may come out too small",
    Flag.UNCLEAR_EDGE: "On a mixed backdrop the outline may be wrong; check it with --overlays",
    Flag.DOUBTFUL: "Such an object may be no leaf; check it with --overlays",
    Flag.NOT_A_LEAF: "Other objects are measured for --all-objects",
    Flag.LOW_RESOLUTION: "There are too few pixels for a close measurement",
    Flag.USER_MASK: "Your masks were used",
    Flag.MARKERS_UNUSABLE: "A marker sheet that is bent or partly hidden gives no scale",
    Flag.NO_DOTS: "There is no scale, since no one square of four clear dots was found",
    Flag.NO_RULER: "There is no scale, since no ruler in that unit could be read; --scales takes one by hand",
    Flag.RULER_UNEVEN: "The scale is from a bent or slanting ruler, and may be a few percent off",
    Flag.RULER_IRREGULAR: "There is no scale, since the ruler's ticks are unevenly spaced",
    Flag.RULERS_DISAGREE: "There is no scale, since two rulers differ by more than 3%",
    Flag.TAG_UNCONFIRMED: "The scale is from a tag that names no scanner; --dpi confirms it",
    Flag.TAG_IGNORED: "The resolution tag may be a camera's or an editor's; for scans, give --dpi",
}


def measure(
    paths: Photos,
    out: Annotated[Path | None, Option(metavar="FILE.csv", help="Default: standard output")] = None,
    dpi: Annotated[float | None, Option(help="The scans' dots per inch")] = None,
    px_per_mm: Annotated[
        float | None, Option(metavar="N", help="The pictures' pixels per millimetre")
    ] = None,
    dots_mm: Annotated[
        float | None, Option(metavar="MM", help="Four dots are the corners of a square with this side")
    ] = None,
    ruler: Annotated[RulerUnit | None, Option(case_sensitive=False, help="Read a ruler in this unit")] = None,
    scales: Annotated[Path | None, Option(metavar="FILE.csv", help="A scale for each file")] = None,
    bar_mm: Annotated[
        float, Option(metavar="MM", help="How long the marker sheet's bar came out of the printer")
    ] = BAR_MM,
    outlines: Annotated[Path | None, Option(metavar="FILE.csv", help="Write each outline as points")] = None,
    overlays: Annotated[Path | None, Option(metavar="DIR", help="Write pictures to check by eye")] = None,
    save_masks: Annotated[
        Path | None, Option(metavar="DIR", help="Write masks to correct; none is replaced")
    ] = None,
    masks: Annotated[
        Path | None, Option(metavar="PATH", help="Use this mask, or those in this folder")
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="Preprocess as Lakshika and Talagala: a 55×55 blur")
    ] = False,
    all_objects: Annotated[
        bool, Option("--all-objects", help="Also measure what is no leaf, such as paper shapes")
    ] = False,
    workers: Workers = None,
) -> None:
    """Measure leaves: a CSV row of traits for each.

    Columns ending in _mm or _mm2 are filled when the scale is known: from an option, else from the marker
    sheet, else from a scanner's tag. Sizes without that ending are always in pixels.

    Pixels are those of the upright picture: the straightened one with the marker sheet or dots, and the
    resized one with --paper. The marker sheet needs three markers in view, from both rows and more than one
    column, and may be bent by 1 mm. An inch ruler needs eighths or finer. A crumb, which is left out, is
    under both 0.2% of the largest leaf and 0.02% of the page.
    """
    from leafid.service.measure.files import measure_jobs, plan, write_pictures
    from leafid.service.measure.pages import COLUMNS, OUTLINE_COLUMNS, outline_rows, rows
    from leafid.service.measure.scales import read_scales
    from leafid.tables.writing import write_csv, write_rows

    options = MeasureOptions(
        dpi=dpi,
        px_per_mm=px_per_mm,
        dots_mm=dots_mm,
        ruler=ruler,
        bar_mm=bar_mm,
        paper=paper,
        all_objects=all_objects,
        outlines=bool(outlines),
        overlay=bool(overlays),
        keep_mask=bool(save_masks),
    )
    _check_tables(out, outlines, scales)
    jobs = plan(paths, masks)
    own_scales = read_scales(scales, jobs, options) if scales else {}
    for folder in filter(None, (overlays, save_masks)):
        folder.mkdir(parents=True, exist_ok=True)
    summary = _Summary(len(jobs), [job.name for job in jobs if scales and job.name not in own_scales])
    with ExitStack() as stack:
        table = _opened(out, stack) if out else sys.stdout
        points = _opened(outlines, stack) if outlines else None
        write_csv(table, COLUMNS, [])
        if points:
            write_csv(points, OUTLINE_COLUMNS, [])
        advance = stack.enter_context(progress_bar(len(jobs), "file"))
        for job, pages in measure_jobs(jobs, options, advance, scales=own_scales, workers=workers):
            if isinstance(pages, list):
                write_pictures(job.name, pages, overlays=overlays, masks=save_masks)
                summary.left_out += sum(page.left_out for page in pages if isinstance(page, Page))
                if points:
                    write_rows(points, outline_rows(job.name, pages))
            for row in rows(job.name, pages):
                summary.units[str(row["unit"] or "error")] += 1
                summary.flags.update(str(row["flags"]).split(";"))
                write_rows(table, [[row[column] for column in COLUMNS]])
    print(*summary.lines(), sep="\n", file=sys.stderr)
    raise Exit(0 if summary.units["mm"] + summary.units["px"] else 1)


def _check_tables(out: Path | None, outlines: Path | None, scales: Path | None) -> None:
    from leafid.service.intake.files import PICTURE_SUFFIXES

    for option, path in (("--out", out), ("--outlines", outlines)):
        if path and path.suffix.lower() in PICTURE_SUFFIXES | {".xlsx", ".xls", ".ods"}:
            raise InputError(f"{option} writes a CSV file, and {path.name} is not the name of one.")
    places = [path.resolve() for path in (out, outlines, scales) if path]
    if len(set(places)) < len(places):
        raise InputError("--out, --outlines and --scales must be different files.")


def _opened(path: Path, stack: ExitStack) -> IO[str]:
    return stack.enter_context(stack.enter_context(whole_file(path)).open("w", newline="", encoding="utf-8"))


@dataclass
class _Summary:
    files: int
    unlisted: list[str]
    """The files that --scales lacks."""
    left_out: int = 0
    units: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)

    def lines(self) -> Iterator[str]:
        units, left_out = self.units, self.left_out
        counts = f"Leaves in millimetres: {units['mm']}. Leaves in pixels only: {units['px']}."
        yield f"Files: {self.files}. {counts}"
        if self.unlisted:
            yield f"Files that --scales lacks: {len(self.unlisted)}, such as {clean_text(self.unlisted[0])}."
        if left_out:
            yield f"Other objects left out: {left_out}. --overlays shows them, --all-objects measures them."
        if units["error"]:
            yield f"Files or pages not measured: {units['error']}. The error column says why."
        for flag in Flag:
            if self.flags[flag]:
                yield f"Flagged {flag}: {self.flags[flag]}. {ADVICE[flag]}."
