"""`leafid backup` and `leafid restore`."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(commands: Any) -> None:
    backup = commands.add_parser("backup", help="copy the embedded database to one file, also while serving")
    backup.add_argument("file", type=Path, metavar="FILE")
    backup.set_defaults(run=run_backup)
    restore = commands.add_parser("restore", help="put a backup in the embedded database's place")
    restore.add_argument("file", type=Path, metavar="FILE")
    restore.set_defaults(run=run_restore)


def run_backup(args: argparse.Namespace) -> int:
    from leafid.core.settings import load_settings
    from leafid.service.library.backups import back_up

    back_up(load_settings(), args.file)
    print(f"Wrote {args.file}")
    return 0


def run_restore(args: argparse.Namespace) -> int:
    from leafid.core.settings import load_settings
    from leafid.service.library.backups import restore

    kept = restore(load_settings(), args.file)
    print(f"Restored {args.file}." + (f" The library that it replaced is kept as {kept}." if kept else ""))
    return 0
