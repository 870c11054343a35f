"""`leafid explore`: PCA and LDA of leaf traits."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leafid.cli.options import ReportFolder, SpeciesLevel
from leafid.cli.progress import progress_bar


def explore(
    out: ReportFolder,
    path: Annotated[
        Path | None,
        Argument(metavar="[PATH]", help="A table of traits, or <Species>/<picture> folders or their zip"),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="What groups the leaves; by default species")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="A table of more label columns, by species or by file")
    ] = None,
    traits: Annotated[list[str] | None, Option(metavar="A,B", help="Use only these columns")] = None,
    drop: Annotated[list[str] | None, Option(metavar="A,B", help="Leave these columns out")] = None,
    shape: Annotated[
        bool | None,
        Option("--shape-only/--all-traits", help="By default shape alone, unless every leaf has a scale"),
    ] = None,
    species_level: SpeciesLevel = None,
) -> None:
    """Show how leaf traits vary and which tell groups apart, by PCA and LDA.

    Without PATH, the stored library is measured. Writes report.html, summary.json and a CSV per table.
    """
    from leafid.core.settings import load_settings
    from leafid.study.explore import exploration
    from leafid.study.report.page import check_folder

    check_folder(out)
    report = exploration.explore(
        path,
        load_settings(),
        by=by,
        labels=labels,
        traits=_columns(traits),
        drop=_columns(drop),
        shape=shape,
        species_level=species_level,
        progress=progress_bar,
    )
    print(report.in_brief(report.write(out)))


def _columns(lists: list[str] | None) -> list[str]:
    names = ",".join(lists or ()).split(",")
    return [name.strip() for name in names if name.strip()]
