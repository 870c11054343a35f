"""What `leafid evaluate` costs on a large library: memory, and scoring against describing.

    python -m benchmarks.speed.evaluate [PATH] [--pictures 10000] [--species 500] [--method histograms]

It describes a sample of the labelled pictures at PATH, or of drawn leaves, and repeats those descriptions
with noise until there are enough. Half are marked as scans and half as photos, so all four protocols run.
The time to describe is the sample's, scaled up. Times are processor time. The accuracy means nothing.
"""

import argparse
import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from leafid.core.descriptors import SERVED_VARIANT
from leafid.core.errors import LeafidError
from leafid.core.settings import load_settings
from leafid.core.types import Method
from leafid.demo.drawings import write_library
from leafid.names.scientific import parse_name
from leafid.service.workers.pool import EMBEDDER, open_pool, outcome
from leafid.study.evaluate.corpus import Corpus, DescribedPicture
from leafid.study.evaluate.evaluation import compile_report
from leafid.study.evaluate.textures import RINGS
from leafid.study.evaluate.trials import run_trials
from leafid.study.pictures import open_source
from leafid.vision.pipeline import describe

SAMPLE = 300


def described_sample(path, settings):
    """Pictures with their descriptions, and the seconds that one took."""
    with open_source(path, settings) as source, open_pool(settings, jobs=1) as pool:

        def run(picture):
            asked = {"embedder": EMBEDDER, "thumbnails": True, "variants": True}
            return picture, outcome(pool.submit(describe, picture.read(), settings.methods, **asked))

        chosen = source.pictures[:: max(1, len(source.pictures) // SAMPLE)]
        run(chosen[0])
        start = time.process_time()
        sample = list(map(run, chosen))
        seconds = (time.process_time() - start) / len(sample)
    return [each for each in sample if not isinstance(each[1], LeafidError)], seconds


def repeated(sample, pictures, species):
    random = np.random.default_rng(0)

    def noisy(data, most=2):
        values = np.frombuffer(data, np.uint8) + random.integers(-most, most + 1, len(data))
        return values.clip(0, 255).astype(np.uint8).tobytes()

    for number in range(pictures):
        kind = number % species
        picture, own = sample[(kind * len(sample) // species + random.integers(4)) % len(sample)]
        variants = {name: noisy(own.variants[name]) for name in (*RINGS, SERVED_VARIANT)}
        description = replace(
            own,
            descriptors=own.descriptors | {Method.HISTOGRAMS: variants[SERVED_VARIANT]},
            variants=variants,
            thumbnails=replace(own.thumbnails, miniature=noisy(own.thumbnails.miniature, 20)),
        )
        capture = ("scan", "photo")[number // species % 2]
        picture = replace(picture, species=parse_name(f"Species {kind:03}"), capture=capture)
        yield DescribedPicture(picture, False, str(number), description)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", nargs="?", type=Path)
    parser.add_argument("--pictures", type=int, default=10_000)
    parser.add_argument("--species", type=int, default=500)
    parser.add_argument("--method", type=Method)
    parser.add_argument("--out", type=Path, help="keep the report here")
    args = parser.parse_args()
    settings = load_settings(method=args.method)
    with tempfile.TemporaryDirectory() as scratch:
        if not args.path:
            args.path = Path(scratch, "drawn")
            write_library(args.path, per_species=12)
        sample, seconds = described_sample(args.path, settings)
        times = [time.process_time()]
        entries = repeated(sample, args.pictures, args.species)
        with Corpus(entries, settings.methods, [*RINGS, SERVED_VARIANT]) as corpus:
            times.append(time.process_time())
            study = run_trials(corpus, settings.method, SERVED_VARIANT, workers=1)
            times.append(time.process_time())
            compile_report(study, "repeated descriptions").write(args.out or Path(scratch, "report"))
            times.append(time.process_time())
    describing = seconds * args.pictures
    print(f"{args.pictures} pictures of {args.species} species, method {settings.method}")
    print(f"describing: {describing:.0f} s ({1000 * seconds:.1f} ms a picture, from {len(sample)})")
    for stage, spent in zip(
        ("repeating, copies", "scoring", "statistics, report"), np.diff(times), strict=True
    ):
        print(f"{stage}: {spent:.0f} s")
    print(f"all the rest / describing: {(times[-1] - times[0]) / describing:.2f}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory, one process describing too: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
