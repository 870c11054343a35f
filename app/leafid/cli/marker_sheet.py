"""`leafid marker-sheet`."""

import argparse
from pathlib import Path

from leafid.core.errors import InputError
from leafid.core.measuring import BAR_MM, PaperSize


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "marker-sheet",
        help="write the printable sheet that gives photos a scale",
        description="Leaves photographed on this sheet are measured in millimetres, with the tilt corrected.",
    )
    parser.add_argument(
        "--out", type=Path, default=Path("marker-sheet.pdf"), metavar="FILE", help=".pdf or .png"
    )
    parser.add_argument("--size", type=str.lower, choices=[size.value for size in PaperSize], default="a4")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from leafid.service.measure.pages import marker_sheet

    if args.out.suffix.lower() not in (".pdf", ".png"):
        raise InputError("The sheet is a PDF or a PNG file. End its name in .pdf or .png.")
    args.out.write_bytes(marker_sheet(PaperSize(args.size), args.out.suffix[1:].upper()))
    print(f"Wrote {args.out}. Print it at 100%, and check that its bar is {BAR_MM} mm long.")
    return 0
