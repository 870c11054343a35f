"""`leafid import`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from leafid.cli.arguments import positive_int

if TYPE_CHECKING:
    from collections.abc import Iterable

    from leafid.service.intake.importer import ImportReport
    from leafid.service.intake.listing import Listing
    from leafid.service.intake.preview import Preview


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "import",
        help="add labelled pictures to the library",
        description="Add labelled pictures to the library. It is safe to interrupt, and to run again.",
    )
    parser.add_argument(
        "path",
        type=Path,
        metavar="PATH",
        help="<Species>/<picture> folders, a zip of them, or a CSV or xlsx manifest",
    )
    parser.add_argument("--dry-run", action="store_true", help="show what would be added; change nothing")
    parser.add_argument(
        "--pictures",
        type=Path,
        metavar="PATH",
        help="the folder or zip with a manifest's pictures (default: the manifest's folder)",
    )
    parser.add_argument("--workers", type=positive_int, help="processes to use (default: one per core)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from leafid.cli.progress import progress_bar
    from leafid.core.settings import load_settings
    from leafid.service.intake.importer import ImportReport, import_listing
    from leafid.service.intake.preview import preview
    from leafid.service.intake.sources import open_labelled

    settings = load_settings(workers=args.workers)
    with open_labelled(args.path, pictures=args.pictures) as listing:
        report = ImportReport(problems=list(listing.problems))
        try:
            with progress_bar(len(listing.pictures)) as advance:
                if args.dry_run:
                    foreseen = preview(settings, listing, report, advance)
                else:
                    import_listing(settings, listing, report, advance)
        except BaseException:
            if report.added and not args.dry_run:
                print(f"Stopped after adding {report.added.total()}. The same command carries on from there.")
            raise
    if args.dry_run:
        _show(_preview_lines(foreseen, report))
    _show(_report_lines(listing, report, verb="Would add" if args.dry_run else "Added"))
    return 0 if report.added or report.skipped or not report.problems else 1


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


def _report_lines(listing: "Listing", report: "ImportReport", *, verb: str) -> "Iterable[str]":
    yield from listing.notes
    for first, second in report.similar_names:
        yield f"Near-identical spellings, kept as two species: {first} / {second}"
    if report.several_leaves:
        examples = ", ".join(report.several_leaves[:3])
        yield f"Several leaves, of which the main one is used, in {len(report.several_leaves)}: {examples}"
    count = report.added.total()
    what = f"{count} picture{'s' * (count != 1)} of {len(report.added)} species" if count else "no pictures"
    yield f"{verb} {what}."
    for why, count in report.skipped.items():
        yield f"Skipped {count}: {why}."
    if report.problems:
        yield f"Could not use {len(report.problems)}:"
        for problem in report.problems:
            yield f"  {problem.where}: {problem.why}"
