"""`leafid measure`."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from leafid.core.errors import InputError
from leafid.core.measuring import BAR_MM, Flag, MeasureOptions

if TYPE_CHECKING:
    from leafid.service.measure.pages import Pages

ADVICE = {
    Flag.TOUCHING: "may be two leaves or more; check them with --overlays",
    Flag.CUT_OFF: "reach the edge of the frame, so their size may be too small",
    Flag.UNCLEAR_EDGE: "lie on a mixed backdrop, so their outline may be wrong; check them with --overlays",
    Flag.LOW_RESOLUTION: "have too few pixels for a close measurement",
    Flag.USER_MASK: "were measured in your masks",
    Flag.MARKERS_UNUSABLE: "lie on a marker sheet that is bent or partly hidden, which gives no scale",
    Flag.TAG_IGNORED: "have a resolution tag that may be a camera's or an editor's; for scans, give --dpi",
}


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "measure",
        help="measure leaves: a CSV row of traits for each",
        description="Measure every leaf in the pictures. Columns ending in _mm or _mm2 are filled when the "
        "scale is known; sizes without that ending are always in pixels.",
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a picture, or a folder of them")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="default: standard output")
    scale = parser.add_argument_group("scale", "By default from the marker sheet, else from a scanner's tag.")
    scale.add_argument("--dpi", type=float, help="the scans' dots per inch")
    scale.add_argument("--px-per-mm", type=float, metavar="N", help="the pictures' pixels per millimetre")
    scale.add_argument(
        "--bar-mm",
        type=float,
        default=BAR_MM,
        metavar="MM",
        help=f"how long the marker sheet's {BAR_MM} mm bar came out of the printer",
    )
    parser.add_argument("--overlays", type=Path, metavar="DIR", help="write pictures to check by eye")
    parser.add_argument(
        "--save-masks", type=Path, metavar="DIR", help="write masks to correct; none is replaced"
    )
    parser.add_argument("--masks", type=Path, metavar="PATH", help="use this mask, or those in this folder")
    parser.add_argument(
        "--paper", action="store_true", help="preprocess as Lakshika and Talagala: a 55×55 blur"
    )
    parser.add_argument("--workers", type=int, metavar="N", help="processes; default: one a core, if it pays")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from leafid.service.intake.files import PICTURE_SUFFIXES
    from leafid.service.measure.files import measure_jobs, plan
    from leafid.service.measure.pages import COLUMNS, rows
    from leafid.tables.writing import write_csv

    options = MeasureOptions(
        dpi=args.dpi,
        px_per_mm=args.px_per_mm,
        bar_mm=args.bar_mm,
        paper=args.paper,
        overlay=args.overlays is not None,
        keep_mask=args.save_masks is not None,
    )
    if args.workers is not None and args.workers < 1:
        raise InputError("--workers must be 1 or more.")
    if args.out and args.out.suffix.lower() in PICTURE_SUFFIXES | {".xlsx", ".xls", ".ods"}:
        raise InputError(f"--out writes a CSV file, and {args.out.name} is not the name of one.")
    jobs = plan(args.paths, args.masks)
    for folder in filter(None, (args.overlays, args.save_masks, args.out and args.out.parent)):
        folder.mkdir(parents=True, exist_ok=True)
    units: Counter[str] = Counter()
    flags: Counter[str] = Counter()

    def table() -> Iterator[list[object]]:
        done = measure_jobs(jobs, options, workers=args.workers)
        for job, pages in tqdm(done, total=len(jobs), unit=" files", leave=False, disable=None):
            if isinstance(pages, list):
                _write_pictures(args, job.name, pages)
            for row in rows(job.name, pages):
                units[str(row["unit"] or "error")] += 1
                flags.update(str(row["flags"]).split(";"))
                yield [row[column] for column in COLUMNS]

    with args.out.open("w", newline="", encoding="utf-8") if args.out else nullcontext(sys.stdout) as stream:
        write_csv(stream, COLUMNS, table())
    _report(len(jobs), units, flags)
    return 0 if units["mm"] + units["px"] else 1


def _write_pictures(args: argparse.Namespace, name: str, pages: "Pages") -> None:
    from leafid.service.measure.files import MASK_SUFFIX, OVERLAY_SUFFIX, page_file

    for number, page in enumerate(pages, 1):
        if isinstance(page, Exception):
            continue
        for folder, suffix, data in (
            (args.overlays, OVERLAY_SUFFIX, page.overlay),
            (args.save_masks, MASK_SUFFIX, page.mask),
        ):
            if data:
                path = page_file(folder, name, number, suffix)
                path.parent.mkdir(parents=True, exist_ok=True)
                if suffix == OVERLAY_SUFFIX or not path.exists():  # a mask may hold someone's corrections
                    path.write_bytes(data)


def _report(files: int, units: Counter[str], flags: Counter[str]) -> None:
    lines = [f"Files: {files}. Leaves in millimetres: {units['mm']}. Leaves in pixels only: {units['px']}."]
    if units["error"]:
        lines.append(f"Files or pages not measured: {units['error']}. The error column says why.")
    lines += [f"Flagged {flag}: {flags[flag]}. They {ADVICE[flag]}." for flag in Flag if flags[flag]]
    print(*lines, sep="\n", file=sys.stderr)
