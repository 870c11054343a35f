"""`leafid evaluate`: the accuracy study."""

import argparse
import re
from pathlib import Path

from leafid.core.errors import InputError
from leafid.core.types import Method


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "evaluate",
        help="how often a library is right, and where it fails",
        description="Identify labelled pictures as the server would, and report how that went. Writes "
        "report.html, summary.json and a CSV per table.",
    )
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        metavar="PATH",
        help="the references: <Species>/<picture> folders, a zip or a manifest (default: the stored library)",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the report")
    parser.add_argument(
        "--queries", type=Path, metavar="PATH", help="pictures to identify (default: each reference in turn)"
    )
    parser.add_argument(
        "--method", type=Method, choices=list(Method), help="the method to judge (default: LEAFID_METHOD)"
    )
    parser.add_argument(
        "--paper",
        action="store_true",
        help="run the method histograms as published: segmented by EM alone, and fused with the paper's "
        "texture",
    )
    for option, whose in (("--capture", "references"), ("--query-capture", "queries")):
        parser.add_argument(option, choices=["scan", "photo"], help=f"what the {whose} are, unless they say")
    parser.add_argument(
        "--specimen",
        type=_pattern,
        metavar="REGEX",
        help="the part of a file's name that pictures of one specimen share, such as '^[^-]+'",
    )
    parser.add_argument("--workers", type=int, metavar="N", help="processes to use (default: one a core)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.paper and args.method is Method.COMBINED:
        raise InputError("--paper runs the method histograms. Leave out --method.")
    if args.query_capture and not args.queries:
        raise InputError("--query-capture goes with --queries.")

    from leafid.cli.progress import progress_bar
    from leafid.core.settings import load_settings
    from leafid.study.evaluate.evaluation import EvaluationOptions, evaluate
    from leafid.study.report.page import check_folder

    settings = load_settings(method=Method.HISTOGRAMS if args.paper else args.method, workers=args.workers)
    check_folder(args.out)
    options = EvaluationOptions(
        queries=args.queries,
        paper=args.paper,
        capture=args.capture,
        query_capture=args.query_capture,
        specimen=args.specimen,
        progress=progress_bar,
    )
    report = evaluate(args.path, settings, options)
    print(report.in_brief(report.write(args.out)))
    return 0


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression ({error})") from None
