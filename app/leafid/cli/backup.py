"""`leafid backup` and `leafid restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def backup(file: Annotated[Path, Argument(metavar="FILE")]) -> None:
    """Copy the library to one file, also while serving."""
    from leafid.core.settings import load_settings
    from leafid.service.library import backups

    backups.back_up(load_settings(), file)
    print(f"Wrote {file}")


def restore(file: Annotated[Path, Argument(metavar="FILE")]) -> None:
    """Put a backup in the library's place.

    The library that it replaces is kept in the data directory, and its keys stay as they are, working or
    revoked. Keys that only the backup has work, and are listed. Of two keys with one name, both work, and
    revoking the name ends both.
    """
    from leafid.core.settings import load_settings
    from leafid.service.library import backups

    restored = backups.restore(load_settings(), file)
    print(f"Restored {file}.")
    if restored.replaced:
        print(f"The library that it replaced is kept as {restored.replaced}.")
    if restored.unchecked_keys:
        print(
            f"These keys came with the backup and work: {', '.join(restored.unchecked_keys)}. "
            "If one was revoked after the backup was made, run `leafid keys revoke NAME`."
        )
    if restored.removed_token:
        print(
            f"Removed {restored.removed_token}, whose token does not open this library. "
            "For a new one, run `leafid keys create NAME --role admin`."
        )
