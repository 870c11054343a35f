"""Starting, importing, and the work that goes over a whole library."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from sqlalchemy import delete

from benchmarks.speed import importing
from benchmarks.speed.harness import pictures
from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import LEAFID, form, on_cores, run_command, serving
from benchmarks.speed.harness.table import Row, ms
from benchmarks.speed.latency import ANSWERED
from leafid.service.intake.sources import open_labelled
from leafid.store import adding, tables
from leafid.store.schema import open_database

RUNS = 5
IMPORTED = 100
IMPORT_REFERENCES = 20_000
FEW = 8
"""Pictures in the import whose time is taken off, so that starting does not count."""


def starts(bench: Bench) -> Iterator[Row]:
    seconds = median(run_command(bench.library, bench.one_core, "--help") for _ in range(RUNS))
    yield Row("`leafid --help`", f"{seconds:.2f} s")
    with serving(
        bench.library, bench.one_core, NUMBA_CACHE_DIR=str(bench.scratch / "never compiled")
    ) as server:
        client, photo = server.client(), form(bench.small[0])
        for path in ("/measure", "/identify"):
            first, second = (client.ask(path, photo, accept=ANSWERED).ms for _ in range(2))
            yield Row(f"The first `{path}` after an install", f"{ms(first)}, and the second {ms(second)}")
    with serving(bench.library, bench.one_core) as again:
        yield Row("A server's start", f"{again.ready_s:.1f} s, and {server.ready_s:.1f} s after an install")


def imports(bench: Bench) -> Iterator[Row]:
    if bench.earlier:
        yield against_earlier(bench)
    settings = bench.settings("imported")
    with ExitStack() as stack, on_cores(bench.two_cores):
        listed = [
            one for folder in bench.folders for one in stack.enter_context(open_labelled(folder)).pictures
        ]
        importing.fill(settings, min(listed, key=lambda picture: picture.file.size), IMPORT_REFERENCES)
        rate, pipeline = importing.rates(settings, listed[:: max(1, len(listed) // IMPORTED)][:IMPORTED])
        yield Row(
            f"`leafid import` on two cores, onto {IMPORT_REFERENCES:,} references",
            f"{rate:.1f} pictures/s, which is {rate / pipeline:.0%} of the pipeline's own rate",
        )


def against_earlier(bench: Bench) -> Row:
    samples = pictures.spread(bench.folders, FEW + IMPORTED, offset=0.25)
    for name, chosen in (("few", samples[:FEW]), ("many", samples)):
        for number, sample in enumerate(chosen):
            (folder := bench.scratch / "labelled" / name / sample.species).mkdir(parents=True, exist_ok=True)
            shutil.copy(sample.path, folder / f"{number}{sample.path.suffix}")
    rates = []
    for release, program in enumerate((LEAFID, [bench.earlier])):
        _, few, many = (  # the first run compiles, and builds the models' graphs
            run_command(
                bench.settings(f"release {release}, run {run}"),
                bench.one_core,
                *("import", bench.scratch / "labelled" / name),
                program=program,
            )
            for run, name in enumerate(("few", "few", "many"))
        )
        rates.append((len(samples) - FEW) / (many - few))
    return Row(
        "`leafid import` of picked leaves on one core",
        f"{rates[0]:.1f} pictures/s, which is **{rates[0] / rates[1]:.2f}×** the earlier {rates[1]:.1f}",
    )


def upkeep(bench: Bench) -> Iterator[Row]:
    settings, references = bench.settings("upgraded"), bench.real[:IMPORTED]
    with open_database(settings, write=True) as database:
        adding.add(database, references)
        with database.write() as connection:
            connection.execute(delete(tables.descriptors))
    with serving(settings, bench.two_cores) as server:
        rate = len(references) / (server.ready_s - server.listening_s)
    yield Row("Describing a library anew, two workers", f"{rate:.0f} references/s")

    settings = bench.settings("exported")
    with open_labelled(bench.folders[0]) as listing:
        importing.fill(settings, listing.pictures[0], IMPORT_REFERENCES)
    for verb, name in (("export", "export.zip"), ("backup", "backup.db")):
        seconds = run_command(settings, bench.one_core, verb, bench.scratch / name)
        megabytes = (bench.scratch / name).stat().st_size / 1e6
        yield Row(
            f"`leafid {verb}`, {IMPORT_REFERENCES:,} references", f"{seconds:.0f} s for {megabytes:,.0f} MB"
        )
        (bench.scratch / name).unlink()
