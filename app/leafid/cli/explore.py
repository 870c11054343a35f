"""`leafid explore`: PCA and LDA of leaf traits."""

import argparse
from pathlib import Path


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "explore",
        help="PCA and LDA of leaf traits, as a report",
        description="Show how leaf traits vary and which of them tell groups apart. Writes report.html, "
        "summary.json and a CSV per table.",
    )
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        metavar="PATH",
        help="a CSV or xlsx table of traits, or <Species>/<picture> folders or a zip of them "
        "(default: the stored library)",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the report")
    parser.add_argument("--by", metavar="COLUMN", help="the column that groups the leaves (default: species)")
    parser.add_argument(
        "--labels", type=Path, metavar="FILE", help="a table of more label columns, by species or by file"
    )
    for option, text in (("--traits", "use only these columns"), ("--drop", "leave these columns out")):
        parser.add_argument(option, type=_names, action="extend", default=[], metavar="A,B", help=text)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from leafid.cli.progress import progress_bar
    from leafid.core.settings import load_settings
    from leafid.study.explore.exploration import explore
    from leafid.study.report.page import check_folder

    check_folder(args.out)
    report = explore(
        args.path,
        load_settings(),
        by=args.by,
        labels=args.labels,
        traits=args.traits,
        drop=args.drop,
        progress=progress_bar,
    )
    print(report.in_brief(report.write(args.out)))
    return 0


def _names(text: str) -> list[str]:
    return [name for name in map(str.strip, text.split(",")) if name]
