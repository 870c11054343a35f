"""`leafid export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leafid.cli.progress import progress_bar


def export(
    file: Annotated[Path, Argument(metavar="FILE.zip")],
    force: Annotated[bool, Option("--force", help="Replace the file if it exists")] = False,
) -> None:
    """Write the whole library to a zip that import reads.

    It holds the original pictures and their details, positions included.
    """
    from leafid.core.settings import load_settings
    from leafid.service.intake.exporter import export_library

    pictures, species = export_library(load_settings(), file, replace=force, progress=progress_bar)
    print(f"Wrote {pictures} picture{'s' * (pictures != 1)} of {species} species to {file}.")
