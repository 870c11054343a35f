"""One request at a time, through HTTP, with the server and its one worker on one core."""

from collections.abc import Iterator
from statistics import median

from benchmarks.speed.harness import pictures
from benchmarks.speed.harness.bench import Bench
from benchmarks.speed.harness.processes import Client, Reply, form, on_cores, running_baselines, serving
from benchmarks.speed.harness.table import Row, ms

STAGES = ("decode", "segment", "describe")
ANSWERED = (200, 422)  # a photo in which no leaf is found counts with the time that it took
BASELINE_REFERENCES = 5
OUTDOOR_PHOTOS = 12
LEARNING = {
    "small": "stock DINOv2-small",
    "base": "stock DINOv2-base",
    "paper": "Carranza-Rojas and Mata-Montero's steps",
}
DECODING = {"jpeg": "decoding alone", "ffmpeg": "FFmpeg's decoding", "libheif": "libheif's decoding"}


def against_baselines(bench: Bench) -> Iterator[Row]:
    cases = [
        ("combined", "Picked leaf, 12 MP", bench.large, ["small"]),
        ("combined", "Picked leaf, 1280 px", bench.small, ["small"]),
        ("histograms", "`histograms`, 12 MP", bench.large, ["paper", "jpeg"]),
        ("combined", "Picked leaf, 12 MP HEIC", bench.heic, ["ffmpeg", "libheif"]),
    ]
    if bench.outdoors:
        for name, size in (("12 MP", pictures.TWELVE_MP), ("1280 px", pictures.SMALL)):
            photos = [pictures.jpeg(one, size) for one in pictures.spread([bench.outdoors], OUTDOOR_PHOTOS)]
            cases.append(("combined", f"Outdoor photo, {name}", photos, ["base"]))
    with (
        serving(bench.library, bench.one_core) as server,
        running_baselines(bench.baselines, bench.one_core) as baselines,
        on_cores(bench.client_core),
    ):
        client = server.client()
        for name in LEARNING:
            for known in bench.real[:BASELINE_REFERENCES]:
                baselines.run(name, known.original, known.taxon.name.scientific)
        for method, case, photos, names in cases:
            _, *turns = [
                (identify(client, photo, method=method), *(baselines.run(name, photo) for name in names))
                for photo in [photos[0], *photos]
            ]
            replies, *theirs = zip(*turns, strict=True)
            ratios = (
                against(name, median(times), replies) for name, times in zip(names, theirs, strict=True)
            )
            yield Row(f"{case}, {megabytes(photos)}", "; ".join([summary(replies), *ratios]))
        yield Row("Stock DINOv2 ran on", baselines.versions)


def against(name: str, theirs: float, replies: list[Reply]) -> str:
    ours = median(reply.ms for reply in replies)
    if name in LEARNING:
        return f"**{theirs / ours:.2f}× faster** than {LEARNING[name]} ({ms(theirs)})"
    rest = median(reply.ms - reply.timing["decode"] for reply in replies if reply.status == 200)
    with_rest = f"{ours / (theirs + rest):.2f}× that and the rest of the request"
    return f"**{ours / theirs:.2f}×** the time of {DECODING[name]} ({ms(theirs)}), and {with_rest}"


def other_requests(bench: Bench) -> Iterator[Row]:
    kinds = {
        "48 MP JPEG": bench.files(pictures.jpeg, pictures.FORTY_EIGHT_MP, count=4),
        "1280 px PNG": bench.files(pictures.png, pictures.SMALL, count=8),
        "12 MP PNG": bench.files(pictures.png, pictures.TWELVE_MP, count=4),
    }
    small = bench.small
    with serving(bench.library, bench.one_core) as server, on_cores(bench.client_core):
        client, idle = server.client(), server.memory("VmRSS")[1]
        replies = [identify(client, photo, method="histograms") for photo in small]
        yield Row(f"`histograms`, 1280 px JPEG of {megabytes(small)}", summary(replies))
        replies = [identify(client, *(small * 5)[at : at + 5]) for at in range(0, len(small), 5)]
        yield Row("Five 1280 px photos in a request", summary(replies))
        for photo in [*bench.large[:4], *bench.heic]:
            identify(client, photo)
            client.ask("/measure", form(photo), accept=ANSWERED)
        yield Row(
            "A worker's memory with both models",
            f"{idle / 1e6:.0f} MB when ready; "
            f"at most {server.memory()[1] / 1e6:.0f} MB to identify and measure 12 MP JPEG and HEIC",
        )
        for kind, photos in kinds.items():
            yield Row(f"{kind} of {megabytes(photos)}", summary([identify(client, each) for each in photos]))
        for options in ({"overlay": "true"}, {"ruler": "mm"}, {"dots_mm": "100"}, {"paper": "true"}):
            times = (
                median(client.ask("/measure", form(photo, **options), accept=ANSWERED).ms for photo in photos)
                for photos in (small[:8], bench.large[:4])
            )
            yield Row(
                f"`/measure` with `{next(iter(options))}`, 1280 px and 12 MP", " and ".join(map(ms, times))
            )


def identify(client: Client, *photos: bytes, **fields: str) -> Reply:
    return client.ask("/identify", form(*photos, **fields), accept=ANSWERED)


def megabytes(photos: list[bytes]) -> str:
    return f"{median(map(len, photos)) / 1e6:.1f} MB"


def summary(replies: list[Reply]) -> str:
    timings = [reply.timing for reply in replies if reply.status == 200]
    notes = [f"{stage} {median(one[stage] for one in timings):.0f}" for stage in STAGES if timings]
    notes.append(f"slowest {max(reply.ms for reply in replies):.0f}")
    if leafless := len(replies) - len(timings):
        notes.append(f"no leaf in {leafless} of {len(replies)}")
    return f"{ms(median(reply.ms for reply in replies))} ({', '.join(notes)})"
