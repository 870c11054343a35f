"""`leafid segment`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from leafid.core.errors import LeafidError
from leafid.core.types import Method


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "segment",
        help="write each photo's leaf mask",
        description="Write <stem>.png for each photo: the leaf's mask at the photo's size, stalk included. "
        "The exit status is 1 if any photo failed.",
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="photos, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--method", choices=[method.value for method in Method], help="default: LEAFID_METHOD")
    way.add_argument("--paper-em", action="store_true", help="only the paper's EM on saturation and value")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from leafid.core.settings import load_settings
    from leafid.service.intake.files import list_photos
    from leafid.service.measure.masks import write_masks
    from leafid.service.workers.pool import open_pool

    settings = load_settings(method=Method.HISTOGRAMS if args.paper_em else args.method)
    photos, failed = list_photos(args.paths), 0
    with open_pool(settings, jobs=len(photos)) as pool:
        masks = write_masks(pool, photos, args.out, paper_em=args.paper_em)
        for photo, outcome in tqdm(masks, total=len(photos), unit="photo", leave=False, disable=None):
            if isinstance(outcome, LeafidError):
                failed += 1
                tqdm.write(f"{photo}: {outcome}", file=sys.stderr)
    print(f"Wrote masks for {len(photos) - failed} of {len(photos)} photos to {args.out}")
    return int(failed > 0)
