"""One request at a time, through HTTP, with the server and its one worker on one core."""

from collections.abc import Iterator
from statistics import median

from benchmarks.speed.harness import pictures
from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import Client, Reply, form, on_cores, running_baselines, serving
from benchmarks.speed.harness.table import Row, ms

STAGES = ("decode", "segment", "describe", "search")
ANSWERED = (200, 422)  # a photo in which no leaf is found counts with the time that it took
BASELINE_REFERENCES = 5
NAMES = {"small": "stock DINOv2-small", "base": "stock DINOv2-base", "paper": "the plain paper"}


def against_baselines(bench: Bench) -> Iterator[Row]:
    cases = [
        ("combined", "12 MP", bench.large, "small", 3),
        ("combined", "1280 px", bench.small, "small", 3),
        ("histograms", "12 MP", bench.large, "paper", 10),
    ]
    if bench.outdoors:
        for name, size in (("12 MP", pictures.TWELVE_MP), ("1280 px", pictures.SMALL)):
            photos = [pictures.jpeg(one, size) for one in pictures.spread([bench.outdoors], 12)]
            cases.append(("combined", f"outdoor {name}", photos, "base", 2))
    with (
        serving(bench.library, bench.one_core) as server,
        running_baselines(bench.baselines, bench.one_core) as baselines,
        on_cores(bench.client_core),
    ):
        client = server.client()
        for name in NAMES:
            for known in bench.real[:BASELINE_REFERENCES]:
                baselines.run(name, known.original, known.taxon.name.scientific)
        for method, size, photos, name, target in cases:
            turns = [
                (identify(client, photo, method=method), baselines.run(name, photo))
                for photo in [photos[0], *photos]
            ][1:]
            replies, theirs = [reply for reply, _ in turns], median(time for _, time in turns)
            ratio = theirs / median(reply.ms for reply in replies)
            yield Row(
                f"`{method}`, {size} JPEG of {megabytes(photos)}",
                f"**{ratio:.1f}×**: {summary(replies)} against {ms(theirs)}",
                f"{target}× {NAMES[name]}",
                ratio >= target,
            )
        yield Row("Stock DINOv2 ran on", baselines.versions)


def other_requests(bench: Bench) -> Iterator[Row]:
    heavy = bench.files(pictures.jpeg, pictures.TWELVE_MP, at_least=5e6, count=8)
    kinds = {
        "48 MP JPEG": bench.files(pictures.jpeg, pictures.FORTY_EIGHT_MP, count=4),
        "1280 px PNG": bench.files(pictures.png, pictures.SMALL, count=8),
        "12 MP PNG": bench.files(pictures.png, pictures.TWELVE_MP, count=4),
    }
    if bench.heic:
        kinds["HEIC"] = [bench.heic.read_bytes()] * 3
    large, small = bench.large, bench.small
    with serving(bench.library, bench.one_core) as server, on_cores(bench.client_core):
        client = server.client()
        identify(client, heavy[0])
        for method in ("combined", "histograms"):
            replies = [identify(client, photo, method=method) for photo in heavy * 2]
            outside = [(reply.ms - in_stages(reply), reply.ms) for reply in replies if reply.status == 200]
            share = median(part / whole for part, whole in outside)
            yield Row(
                f"Outside the stages, `{method}`, {megabytes(heavy)}",
                f"{share:.1%}: {ms(median(part for part, _ in outside))}",
                "under 10%",
                share < 0.1,
            )
        replies = [identify(client, photo, method="histograms") for photo in small]
        yield Row(f"`histograms`, 1280 px JPEG of {megabytes(small)}", summary(replies))
        for kind, photos in kinds.items():
            replies = [identify(client, photo) for photo in photos]
            yield Row(f"`combined`, {kind} of {megabytes(photos)}", summary(replies))
        replies = [identify(client, *(small * 5)[at : at + 5]) for at in range(0, len(small), 5)]
        yield Row("`combined`, five 1280 px photos in a request", summary(replies))
        client.ask("/measure", form(small[0]), accept=ANSWERED)
        for size, photos in (("1280 px", small[:12]), ("12 MP", large[:4])):
            times = [client.ask("/measure", form(photo), accept=ANSWERED).ms for photo in photos]
            yield Row(f"`/measure`, {size} JPEG", ms(median(times)))


def identify(client: Client, *photos: bytes, **fields: str) -> Reply:
    return client.ask("/identify", form(*photos, **fields), accept=ANSWERED)


def in_stages(reply: Reply) -> float:
    return sum(reply.timing[stage] for stage in STAGES)


def megabytes(photos: list[bytes]) -> str:
    return f"{median(map(len, photos)) / 1e6:.1f} MB"


def summary(replies: list[Reply]) -> str:
    timings = [reply.timing for reply in replies if reply.status == 200]
    notes = [f"{stage} {median(one[stage] for one in timings):.0f}" for stage in STAGES[:3] if timings]
    notes.append(f"slowest {max(reply.ms for reply in replies):.0f}")
    if leafless := len(replies) - len(timings):
        notes.append(f"no leaf in {leafless} of {len(replies)}")
    return f"{ms(median(reply.ms for reply in replies))} ({', '.join(notes)})"
