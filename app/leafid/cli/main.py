"""The `leafid` command. Each subcommand's module imports its heavy parts only when it runs."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from leafid.core.errors import LeafidError

COMMANDS = (
    "serve",
    "import_",
    "export",
    "identify",
    "segment",
    "keys",
    "backup",
    "explore",
    "evaluate",
    "measure",
    "marker_sheet",
    "occurrences",
)
INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="leafid",
        description="Name the species of a leaf from a photo, among the species of your own collection.",
        epilog="Settings are LEAFID_* environment variables, such as LEAFID_DATA_DIR and LEAFID_METHOD.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"leafid.cli.{name}").add_parser(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    args = build_parser().parse_args(argv)
    try:
        return int(args.run(args))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (LeafidError, OSError) as error:
        print(f"leafid: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("leafid: interrupted", file=sys.stderr)
        return INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
