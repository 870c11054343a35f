"""How far a photo can be shrunk before it is sent.

    python -m benchmarks.accuracy.upload_size FOLDER [--each 12]

In each species of a labelled folder, half of the pictures are references at their own size. The other half
are queries, as they are and as JPEGs of quality 80 at several sizes. The method is LEAFID_METHOD.

With release 0.1.0, top-1 on 180 of Leafsnap's phone photos was 1.000 down to 480 px, and .994 at 320 and
224 px. That set is easy and the weights know its species, so it shows only where shrinking starts to cost.
"""

import argparse
import io
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from leafid.core.errors import LeafidError
from leafid.core.settings import load_settings
from leafid.search.index import new_index
from leafid.service.intake.sources import open_labelled
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, open_pool
from leafid.study.evaluate.scorer import LabelledQuery, score
from leafid.vision.decode.decoder import decode
from leafid.vision.pipeline import describe

SIDES = (640, 480, 320, 224)
QUALITY = 80


def shrunk(data: bytes, side: int) -> bytes:
    image, file = Image.fromarray(decode(data).rgb), io.BytesIO()
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=QUALITY)
    return file.getvalue()


def halves(folder: Path, each: int) -> tuple[list[tuple[int, bytes]], list[tuple[int, bytes]]]:
    """Split in the order of the file names, which keeps most bursts of one leaf on one side."""
    references, queries, by_species = [], [], defaultdict(list)
    with open_labelled(folder) as listing:
        for picture in listing.pictures:
            by_species[picture.taxon.name.key].append(picture.file)
        for species, files in enumerate(by_species.values()):
            chosen = [
                (species, file.read()) for file in files[:: max(1, len(files) // (2 * each))][: 2 * each]
            ]
            references += chosen[: len(chosen) // 2]
            queries += chosen[len(chosen) // 2 :]
    return references, queries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", type=int, default=12, help="references, and queries, a species")
    args, settings = parser.parse_args(), load_settings()
    references, queries = halves(args.folder, args.each)
    method, index = settings.method, new_index(settings.method)
    with open_pool(settings) as pool:

        def described(pictures: list[bytes]) -> list[list[bytes]]:
            results = run_batch(
                pool, pictures, lambda data: partial(describe, data, [method], embedder=EMBEDDER)
            )
            return [[] if isinstance(one, LeafidError) else [one.descriptors[method]] for _, one in results]

        for at, descriptors in enumerate(described([data for _, data in references])):
            if descriptors:
                index.add([at], [references[at][0]], descriptors)
        print(f"{method}: {len(index)} references, {len(queries)} queries\n")
        print("| Long side | Median size | Top-1 | Same first species as unshrunk |\n|---|---|---|---|")
        unshrunk = None
        for side in (None, *SIDES):
            pictures = [shrunk(data, side) if side else data for _, data in queries]
            asked = zip(described(pictures), queries, strict=True)
            outcomes = score(index, [LabelledQuery(found, species) for found, (species, _) in asked], k=1)
            unshrunk = outcomes.species if unshrunk is None else unshrunk
            kilobytes = np.median([len(picture) for picture in pictures]) / 1000
            print(
                f"| {f'{side} px' if side else 'As taken'} | {kilobytes:.0f} kB "
                f"| {outcomes.accuracy(1):.3f} | {np.mean(outcomes.species == unshrunk):.3f} |"
            )


if __name__ == "__main__":
    main()
