"""`leafid backup` and `leafid restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def backup(file: Annotated[Path, Argument(metavar="FILE")]) -> None:
    """Copy the embedded database to one file, also while serving."""
    from leafid.core.settings import load_settings
    from leafid.service.library import backups

    backups.back_up(load_settings(), file)
    print(f"Wrote {file}")


def restore(file: Annotated[Path, Argument(metavar="FILE")]) -> None:
    """Put a backup in the embedded database's place."""
    from leafid.core.settings import load_settings
    from leafid.service.library import backups

    kept = backups.restore(load_settings(), file)
    print(f"Restored {file}." + (f" The library that it replaced is kept as {kept}." if kept else ""))
