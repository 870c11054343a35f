"""`leafid import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from leafid.cli.options import SpeciesLevel, Workers
from leafid.cli.progress import progress_bar

if TYPE_CHECKING:
    from collections.abc import Iterable

    from leafid.service.intake.preview import Preview
    from leafid.service.intake.report import ImportReport


def import_pictures(
    path: Annotated[
        Path,
        Argument(
            metavar="PATH", help="<Species>/<picture> folders, a zip, a manifest or a Darwin Core Archive"
        ),
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would happen; change nothing")] = False,
    update: Annotated[
        bool, Option("--update", help="Also apply changed names and details to what is in the library")
    ] = False,
    pictures: Annotated[
        Path | None,
        Option(metavar="PATH", help="The folder or zip with a manifest's pictures; by default its own"),
    ] = None,
    species_level: SpeciesLevel = None,
    workers: Workers = None,
) -> None:
    """Add labelled pictures to the library.

    It is safe to interrupt, and to run again. A dry run finds the same species, but decodes no picture.

    A manifest's file goes to the row that fits it best, whatever its letter case or suffix; one that fits two
    rows alike goes to neither. Of a workbook, the sheet with the most known columns is read. Hidden files and
    sidecars are ignored, and so are pictures above the level of the species, which are listed.
    """
    from leafid.core.settings import load_settings
    from leafid.service.intake.importer import import_listing
    from leafid.service.intake.preview import preview
    from leafid.service.intake.report import ImportReport
    from leafid.service.intake.sources import open_labelled

    settings = load_settings(workers=workers)
    with open_labelled(path, pictures=pictures, species_level=species_level) as listing:
        report = ImportReport()
        try:
            with progress_bar(len(listing.pictures), "picture") as advance:
                if dry_run:
                    foreseen = preview(settings, listing, report, advance, update=update)
                else:
                    import_listing(settings, listing, report, advance, update=update)
        except BaseException:
            if not dry_run:
                _show(_change_lines(report, verb="Changed"))
            if report.added and not dry_run:
                _show(report.notices)
                print(f"Stopped after adding {report.added.total()}. The same command carries on from there.")
            raise
    if dry_run:
        _show(_preview_lines(foreseen, report))
    _show(_report_lines(report, dry_run=dry_run))
    raise Exit(int(report.failed))


def _show(lines: "Iterable[str]") -> None:
    """Names come from files, so what a terminal would act on is spelled out."""
    for line in lines:
        print("".join(c if c.isprintable() else repr(c)[1:-1] for c in line))


def _preview_lines(foreseen: "Preview", report: "ImportReport") -> "Iterable[str]":
    yield f"{'Pictures':>8}  {'To add':>6}  Species"
    for species, count in sorted(foreseen.pictures.items()):
        new = "  (new)" if species in foreseen.new_species else ""
        yield f"{count:>8}  {report.added[species]:>6}  {species}{new}"
    free = "" if foreseen.free_bytes is None else f" ({foreseen.free_bytes / 1e6:,.0f} MB free)"
    yield f"Disk space needed: about {foreseen.needed_bytes / 1e6:,.1f} MB{free}."
    yield "Dry run: nothing was changed, and no picture was checked for a leaf."


def _change_lines(report: "ImportReport", *, verb: str) -> "Iterable[str]":
    if report.changes:
        yield f"{verb} {len(report.changes)}:"
    for subject, field, before, after in report.changes:
        yield f"  {subject}, {field}: {before or '(empty)'} -> {after}"


def _report_lines(report: "ImportReport", *, dry_run: bool) -> "Iterable[str]":
    yield from report.notes
    yield from report.notices
    for first, second in report.similar_names:
        yield f"Near-identical spellings, kept as two species: {first} / {second}"
    if report.several_leaves:
        examples = ", ".join(report.several_leaves[:3])
        yield f"Several leaves, of which the main one is used, in {len(report.several_leaves)}: {examples}"
    yield from _change_lines(report, verb="Would change" if dry_run else "Changed")
    count = report.added.total()
    what = f"{count} picture{'s' * (count != 1)} of {len(report.added)} species" if count else "no pictures"
    yield f"{'Would add' if dry_run else 'Added'} {what}."
    for why, count in report.skipped.items():
        yield f"Skipped {count}: {why}."
    if report.problems:
        yield f"Could not use {len(report.problems)}:"
        for problem in report.problems:
            yield f"  {problem.where}: {problem.why}"
