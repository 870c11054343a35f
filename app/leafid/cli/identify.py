"""`leafid identify`."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leafid.cli.arguments import fraction, positive_int
from leafid.core.errors import LeafidError
from leafid.core.types import Method

if TYPE_CHECKING:
    from leafid.service.identify.answers import Answer


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "identify",
        help="name the species in photos, without a server",
        description="Rank the library's species for each photo. The exit status is 1 if any photo failed.",
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="photos, or folders of them")
    parser.add_argument("--k", "-k", type=positive_int, default=5, help="species to show (default: 5)")
    parser.add_argument(
        "--method", choices=[method.value for method in Method], help="default: LEAFID_METHOD"
    )
    parser.add_argument(
        "--shape-weight", type=fraction, help="for histograms: 0 is texture alone, 1 shape alone"
    )
    parser.add_argument("--crop", metavar="L,T,R,B", help="look only inside this box, in pixels")
    parser.add_argument(
        "--latitude", type=float, help="where the plant grows (default: the photo's position)"
    )
    parser.add_argument("--longitude", type=float)
    parser.add_argument("--json", action="store_true", help="a line per photo: `file` and the HTTP answer")
    parser.add_argument("--outline", action="store_true", help="add the leaf's outline to the JSON")
    parser.add_argument("--similarities", action="store_true", help="add each descriptor's similarity to it")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from leafid.core.boxes import parse_box
    from leafid.core.records import position
    from leafid.core.settings import load_settings
    from leafid.service.identify.files import identify_files
    from leafid.service.identify.photos import Query
    from leafid.service.intake.files import list_photos

    query = Query(
        k=args.k,
        shape_weight=args.shape_weight,
        position=position(args.latitude, args.longitude),
        crops=[parse_box(args.crop)] if args.crop else (),
        outline=args.outline,
        similarities=args.similarities,
    )
    failed = False
    for path, found in identify_files(load_settings(method=args.method), list_photos(args.paths), query):
        failed |= isinstance(found, LeafidError)
        print(_json(path, found) if args.json else _text(path, found), flush=True)
    return int(failed)


def _json(path: Path, found: "Answer | LeafidError") -> str:
    if isinstance(found, LeafidError):
        return json.dumps({"file": str(path), "error": {"code": found.code, "detail": str(found)}})
    return json.dumps({"file": str(path), **found.model_dump(mode="json")})


def _text(path: Path, found: "Answer | LeafidError") -> str:
    if isinstance(found, LeafidError):
        return f"{path}: {found}"
    lines = [f"{path}: {found.verdict}"]
    for result in found.results:
        common = f" ({result.common_names[0]})" if result.common_names else ""
        lines.append(f"  {result.rank:2d}. {result.score:6.1%}  {result.species}{common}")
        if result.location and result.location.weight:
            lines[-1] += f"; recorded {result.location.records}, {result.visual_score:.1%} by the photo alone"
    return "\n".join(lines + [f"  {notice}" for notice in found.notices])
