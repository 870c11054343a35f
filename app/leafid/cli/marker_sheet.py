"""`leafid marker-sheet`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from leafid.core.errors import InputError
from leafid.core.measuring import BAR_MM, PaperSize
from leafid.core.outputs import whole_file


def marker_sheet(
    out: Annotated[Path, Option(metavar="FILE", help=".pdf or .png")] = Path("marker-sheet.pdf"),
    size: Annotated[PaperSize, Option(case_sensitive=False)] = PaperSize.A4,
) -> None:
    """Write the printable sheet that gives photos a scale.

    Leaves photographed on it are measured in millimetres, with the tilt corrected.
    """
    from leafid.service.measure import pages

    if out.suffix.lower() not in (".pdf", ".png"):
        raise InputError("The sheet is a PDF or a PNG file. End its name in .pdf or .png.")
    with whole_file(out) as draft:
        draft.write_bytes(pages.marker_sheet(size, out.suffix[1:].upper()))
    print(f"Wrote {out}. Print it at 100%, and check that its bar is {BAR_MM} mm long.")
