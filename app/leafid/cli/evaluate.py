"""`leafid evaluate`: the accuracy study."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from leafid.cli.options import MethodOption, ReportFolder, SpeciesLevel, Workers
from leafid.cli.progress import progress_bar
from leafid.core.errors import InputError
from leafid.core.records import Capture
from leafid.core.types import Method


def _regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise BadParameter(f"not a regular expression ({error})", param_hint="--specimen") from None


def evaluate(
    out: ReportFolder,
    path: Annotated[
        Path | None,
        Argument(metavar="[PATH]", help="The references: <Species>/<picture> folders, a zip or a manifest"),
    ] = None,
    queries: Annotated[
        Path | None, Option(metavar="PATH", help="Pictures to identify; by default each reference in turn")
    ] = None,
    method: MethodOption = None,
    paper: Annotated[
        bool, Option("--paper", help="Run histograms as Carranza-Rojas and Mata-Montero (2016) did")
    ] = False,
    capture: Annotated[Capture | None, Option(help="What the references are, unless they say")] = None,
    query_capture: Annotated[Capture | None, Option(help="What the queries are, unless they say")] = None,
    specimen: Annotated[
        str | None,
        Option(metavar="REGEX", help="What the file names of one specimen share, such as '^[^-]+'"),
    ] = None,
    species_level: SpeciesLevel = None,
    query_species_level: Annotated[
        int | None, Option(min=0, metavar="N", help="The same for the queries, if theirs is another")
    ] = None,
    workers: Workers = None,
) -> None:
    """Tell how often a library is right, and where it fails.

    Labelled pictures, by default those of the stored library, are identified as the server would. Writes
    report.html, which opens with what to do next, summary.json and a CSV per table.
    """
    if paper and method is Method.COMBINED:
        raise InputError("--paper runs the method histograms. Leave out --method.")
    if query_capture and not queries:
        raise InputError("--query-capture goes with --queries.")

    from leafid.core.settings import load_settings
    from leafid.study.evaluate import evaluation
    from leafid.study.report.page import check_folder

    settings = load_settings(method=Method.HISTOGRAMS if paper else method, workers=workers)
    options = evaluation.EvaluationOptions(
        queries=queries,
        paper=paper,
        capture=capture and capture.value,
        query_capture=query_capture and query_capture.value,
        specimen=_regex(specimen) if specimen else None,
        species_level=species_level,
        query_species_level=query_species_level,
        progress=progress_bar,
    )
    check_folder(out)
    report = evaluation.evaluate(path, settings, options)
    print(report.in_brief(report.write(out)))
