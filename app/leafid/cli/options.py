"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leafid.core.types import Method

Photos = Annotated[
    # A file that cannot be read fails alone, and not the whole command.
    list[Path], Argument(metavar="PATH...", readable=False, help="Pictures, or folders of them")
]
ReportFolder = Annotated[Path, Option(metavar="DIR", help="The folder for the report")]
MethodOption = Annotated[Method | None, Option(case_sensitive=False, help="Default: LEAFID_METHOD")]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Processes to use; by default one a core")]
SpeciesLevel = Annotated[
    int | None,
    Option(min=0, metavar="N", help="Which folders name the species: 1 for those in PATH, 2 for theirs"),
]
