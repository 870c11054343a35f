"""The `leafid` command. Each subcommand imports its heavy parts only when it runs."""

import io
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

from typer import Exit, Option, Typer

import leafid
from leafid.cli import (
    backup,
    evaluate,
    explore,
    export,
    identify,
    import_,
    keys,
    marker_sheet,
    measure,
    occurrences,
    segment,
    serve,
)
from leafid.core.errors import LeafidError

INTERRUPTED = 130
COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serve.serve,
    "import": import_.import_pictures,
    "export": export.export,
    "identify": identify.identify,
    "segment": segment.segment,
    "backup": backup.backup,
    "restore": backup.restore,
    "explore": explore.explore,
    "evaluate": evaluate.evaluate,
    "measure": measure.measure,
    "marker-sheet": marker_sheet.marker_sheet,
    "import-occurrences": occurrences.import_occurrences,
}

commands = Typer(
    epilog="Settings are LEAFID_* environment variables, such as LEAFID_DATA_DIR and LEAFID_METHOD.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # rich would double the time of --help
    pretty_exceptions_enable=False,
)
for name, command in COMMANDS.items():
    commands.command(name)(command)
commands.add_typer(keys.commands, name="keys")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"leafid {leafid.__version__}")
        raise Exit


@commands.callback()
def _leafid(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Name the species of a leaf from a photo, among the species of your own collection."""


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl-C, so that no draft is left behind
    try:
        commands(argv, prog_name="leafid")
    except SystemExit as end:
        if end.code == INTERRUPTED:
            print("leafid: interrupted", file=sys.stderr)
        return int(end.code or 0)
    except (LeafidError, OSError) as error:
        print(f"leafid: {error}", file=sys.stderr)
        return 1
    return 0
