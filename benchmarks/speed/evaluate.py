"""How the cost of `leafid evaluate` grows with ten times the pictures.

    python -m benchmarks.speed.evaluate [PATH] [--method histograms] [--same-species] [--captures]

It describes a sample of the labelled pictures at PATH, or of drawn leaves, and scales that time up. All that
follows describing is run in full, on simulated species: each is a blend of three of the sample's, and each of
its pictures blends one picture of each. Times are processor time on one thread, without starting Python.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from leafid.core.descriptors import SERVED_VARIANT
from leafid.core.errors import LeafidError
from leafid.core.settings import load_settings
from leafid.core.types import Method, View
from leafid.demo.drawings import write_library
from leafid.names.scientific import parse_name
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, open_pool
from leafid.study.evaluate.compiling import compile_report
from leafid.study.evaluate.corpus import MINIATURE_SIDE, Corpus, DescribedPicture
from leafid.study.evaluate.textures import RINGS
from leafid.study.evaluate.trials import run_trials
from leafid.study.pictures import StudyPicture, open_source
from leafid.vision.pipeline import describe

GROWTH = 10
SAMPLE_PICTURES = 48
BLENDED_SPECIES = 3
VARIANTS = (*RINGS, SERVED_VARIANT)
STAGES = ("copies", "scoring", "report")


def described_sample(path, method):
    """Descriptions of leaves, in a list for each species, and the seconds that one took."""
    settings = load_settings(method=method)
    with open_source(path, settings) as source, open_pool(settings, jobs=1) as pool:

        def job_for(picture):
            asked = {"embedder": EMBEDDER, "thumbnails": True, "variants": True}
            return partial(describe, picture.read(), settings.methods, **asked)

        by_species = {}
        for picture in source.pictures:
            by_species.setdefault(picture.species.key, []).append(picture)
        in_turn = [each for row in zip_longest(*list(by_species.values())[:12]) for each in row if each]
        chosen = in_turn[:SAMPLE_PICTURES]
        list(run_batch(pool, chosen[:1], job_for))
        start = time.process_time()
        results = list(run_batch(pool, chosen, job_for))
        seconds = (time.process_time() - start) / len(chosen)
    sample = {}
    for picture, result in results:
        if not isinstance(result, LeafidError) and result.view is View.LEAF:
            sample.setdefault(picture.species.key, []).append(result)
    return list(sample.values()), seconds


def blend(parts, shares, *, roots):
    """The weighted mean of descriptors. With `roots`, of the counts whose square roots they hold."""
    values = np.array([np.frombuffer(part, np.uint8) for part in parts], np.float32)
    mean = np.sqrt(shares @ values**2) if roots else shares @ values
    return np.rint(mean).astype(np.uint8).tobytes()


def moved(miniature, random):
    """As if the leaf had been laid down again."""
    pixels = np.frombuffer(miniature, np.uint8).reshape(MINIATURE_SIDE, MINIATURE_SIDE)
    centre = (MINIATURE_SIDE / 2, MINIATURE_SIDE / 2)
    motion = cv2.getRotationMatrix2D(centre, random.normal(0, 15), random.uniform(0.7, 1.1))
    motion[:, 2] += random.normal(0, 2, 2)
    return cv2.warpAffine(pixels, motion, pixels.shape, borderMode=cv2.BORDER_REPLICATE).tobytes()


def simulated(sample, pictures, species, captures):
    random = np.random.default_rng(0)
    parents = random.integers(len(sample), size=(species, BLENDED_SPECIES))
    shares = random.dirichlet(np.full(BLENDED_SPECIES, 2), species)
    names = [parse_name(f"Species {kind:04}") for kind in range(species)]
    for number in range(pictures):
        kind = number % species
        parts = [sample[parent][random.integers(len(sample[parent]))] for parent in parents[kind]]
        own = random.dirichlet(300 * shares[kind]).astype(np.float32)
        variants = {
            name: blend([part.variants[name] for part in parts], own, roots=True) for name in VARIANTS
        }
        descriptors = {Method.HISTOGRAMS: variants[SERVED_VARIANT]}
        if Method.COMBINED in parts[0].descriptors:
            combined = [part.descriptors[Method.COMBINED] for part in parts]
            descriptors[Method.COMBINED] = blend(combined, own, roots=False)
        thumbnails = replace(parts[0].thumbnails, miniature=moved(parts[0].thumbnails.miniature, random))
        description = replace(parts[0], descriptors=descriptors, variants=variants, thumbnails=thumbnails)
        capture = ("scan", "photo")[number // species % 2] if captures else None
        picture = StudyPicture(f"{number}.jpg", bytes, names[kind], capture=capture)
        yield DescribedPicture(picture, False, str(number), description)


def run(entries, method, out):
    """The seconds of each of `STAGES`, and the report's summary. Making the entries up is not counted."""
    making = 0.0

    def timed_entries():
        nonlocal making
        while True:
            start = time.process_time()
            entry = next(entries, None)
            making += time.process_time() - start
            if entry is None:
                return
            yield entry

    times = [time.process_time()]
    with Corpus(timed_entries(), load_settings(method=method).methods, VARIANTS) as corpus:
        times = [times[0] + making, time.process_time()]
        study = run_trials(corpus, method, SERVED_VARIANT, workers=1)
        times.append(time.process_time())
        report = compile_report(study, "simulated species")
        report.write(out)
        times.append(time.process_time())
    return np.diff(times), report.summary


def compare(sample, seconds_a_picture, method, args, out):
    """Prints a row for each size, and then the ratios."""
    run(simulated(sample, 40, 8, args.captures), method, out)  # loads the compiled code and the fonts
    print(f"{method}: {1000 * seconds_a_picture:.0f} ms to describe a picture")
    columns = ("pictures", "species", "describing", *STAGES, "after", "whole", "pages kB", "peak MB", "top-1")
    print("".join(f"{name:>11}" for name in columns))
    totals = []
    for factor in (1, GROWTH):
        pictures, species = factor * args.pictures, args.species * (1 if args.same_species else factor)
        stages, summary = run(simulated(sample, pictures, species, args.captures), method, out)
        describing = seconds_a_picture * pictures
        seconds = np.array([describing, *stages, stages.sum(), describing + stages.sum()])
        totals.append(seconds)
        pages = sum(page.stat().st_size for page in out.glob("*.html"))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        cells = [pictures, species, *(f"{each:.1f} s" for each in seconds), pages // 1000, peak // 10**6]
        print("".join(f"{cell:>11}" for cell in (*cells, f"{summary['top_1']:.3f}")), flush=True)
    print(f"{'ratio':>22}" + "".join(f"{each:>10.1f}×" for each in totals[1] / totals[0]), flush=True)


def on_one_thread(job, *arguments):
    with threadpool_limits(1):
        return job(*arguments)


def apart(job, *arguments):
    """In a process of its own, so that the peak of memory is the job's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(on_one_thread, job, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", nargs="?", type=Path)
    parser.add_argument("--pictures", type=int, default=2000, help="of the smaller run")
    parser.add_argument("--species", type=int, default=100, help="of the smaller run")
    parser.add_argument("--same-species", action="store_true", help="the larger run has no more species")
    parser.add_argument("--captures", action="store_true", help="half scans, half photos: four protocols")
    parser.add_argument("--method", type=Method, help="by default both")
    parser.add_argument("--out", type=Path, help="keep the last report here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not args.path:
            args.path = Path(scratch, "drawn")
            write_library(args.path, per_species=6)
        for method in [args.method] if args.method else list(Method):
            sample, seconds = apart(described_sample, args.path, method)
            apart(compare, sample, seconds, method, args, args.out or Path(scratch, "report"))


if __name__ == "__main__":
    main()
