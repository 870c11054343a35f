"""`leafid export`."""

import argparse
from pathlib import Path


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "export",
        help="write the whole library to a zip that import reads",
        description="Write the library's original pictures and their details, positions included, to a zip.",
    )
    parser.add_argument("file", type=Path, metavar="FILE.zip")
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from leafid.cli.progress import progress_bar
    from leafid.core.settings import load_settings
    from leafid.service.intake.exporter import export_library

    pictures, species = export_library(load_settings(), args.file, replace=args.force, progress=progress_bar)
    print(f"Wrote {pictures} picture{'s' * (pictures != 1)} of {species} species to {args.file}.")
    return 0
