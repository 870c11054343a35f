"""`leafid measure`."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from leafid.cli.options import Photos, Workers
from leafid.cli.progress import progress_bar
from leafid.core.errors import InputError
from leafid.core.measuring import BAR_MM, Flag, MeasureOptions, Page
from leafid.core.outputs import whole_file

ADVICE = {
    Flag.TOUCHING: "touch another leaf or object, and may be partly hidden; check them with --overlays",
    Flag.CUT_OFF: "reach the edge of the frame, so their size may be too small",
    Flag.UNCLEAR_EDGE: "lie on a mixed backdrop, so their outline may be wrong; check them with --overlays",
    Flag.DOUBTFUL: "may be no leaves; check them with --overlays",
    Flag.NOT_A_LEAF: "are other objects, measured for --all-objects",
    Flag.LOW_RESOLUTION: "have too few pixels for a close measurement",
    Flag.USER_MASK: "were measured in your masks",
    Flag.MARKERS_UNUSABLE: "lie on a marker sheet that is bent or partly hidden, which gives no scale",
    Flag.TAG_UNCONFIRMED: "have their scale from a tag that names no scanner; --dpi confirms it",
    Flag.TAG_IGNORED: "have a resolution tag that may be a camera's or an editor's; for scans, give --dpi",
}


def measure(
    paths: Photos,
    out: Annotated[Path | None, Option(metavar="FILE.csv", help="Default: standard output")] = None,
    dpi: Annotated[float | None, Option(help="The scans' dots per inch")] = None,
    px_per_mm: Annotated[
        float | None, Option(metavar="N", help="The pictures' pixels per millimetre")
    ] = None,
    bar_mm: Annotated[
        float, Option(metavar="MM", help="How long the marker sheet's bar came out of the printer")
    ] = BAR_MM,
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
    """
    from leafid.service.intake.files import PICTURE_SUFFIXES
    from leafid.service.measure.files import measure_jobs, plan, write_pictures
    from leafid.service.measure.pages import COLUMNS, rows
    from leafid.tables.writing import write_csv

    options = MeasureOptions(
        dpi=dpi,
        px_per_mm=px_per_mm,
        bar_mm=bar_mm,
        paper=paper,
        all_objects=all_objects,
        overlay=bool(overlays),
        keep_mask=bool(save_masks),
    )
    if out and out.suffix.lower() in PICTURE_SUFFIXES | {".xlsx", ".xls", ".ods"}:
        raise InputError(f"--out writes a CSV file, and {out.name} is not the name of one.")
    jobs = plan(paths, masks)
    for folder in filter(None, (overlays, save_masks)):
        folder.mkdir(parents=True, exist_ok=True)
    units: Counter[str] = Counter()
    flags: Counter[str] = Counter()
    left_out = 0

    def table() -> Iterator[list[object]]:
        nonlocal left_out
        with progress_bar(len(jobs), "file") as advance:
            for job, pages in measure_jobs(jobs, options, advance, workers=workers):
                if isinstance(pages, list):
                    write_pictures(job.name, pages, overlays=overlays, masks=save_masks)
                    left_out += sum(page.left_out for page in pages if isinstance(page, Page))
                for row in rows(job.name, pages):
                    units[str(row["unit"] or "error")] += 1
                    flags.update(str(row["flags"]).split(";"))
                    yield [row[column] for column in COLUMNS]

    if out:
        with whole_file(out) as draft, draft.open("w", newline="", encoding="utf-8") as stream:
            write_csv(stream, COLUMNS, table())
    else:
        write_csv(sys.stdout, COLUMNS, table())
    _report(len(jobs), units, flags, left_out)
    raise Exit(0 if units["mm"] + units["px"] else 1)


def _report(files: int, units: Counter[str], flags: Counter[str], left_out: int) -> None:
    lines = [f"Files: {files}. Leaves in millimetres: {units['mm']}. Leaves in pixels only: {units['px']}."]
    if left_out:
        lines.append(
            f"Other objects left out: {left_out}. --overlays shows them, --all-objects measures them."
        )
    if units["error"]:
        lines.append(f"Files or pages not measured: {units['error']}. The error column says why.")
    lines += [f"Flagged {flag}: {flags[flag]}. They {ADVICE[flag]}." for flag in Flag if flags[flag]]
    print(*lines, sep="\n", file=sys.stderr)
