"""`leafid identify`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from leafid.cli.options import MethodOption, Photos
from leafid.cli.progress import progress_bar
from leafid.core.errors import LeafidError

if TYPE_CHECKING:
    from leafid.service.identify.answers import Answer


def identify(
    paths: Photos,
    k: Annotated[int, Option("--k", "-k", min=1, help="Species to show")] = 5,
    method: MethodOption = None,
    shape_weight: Annotated[
        float | None, Option(min=0, max=1, help="For histograms: 0 is texture alone, 1 shape alone")
    ] = None,
    crop: Annotated[
        str | None, Option(metavar="L,T,R,B", help="Look only inside this box, in pixels")
    ] = None,
    latitude: Annotated[
        float | None, Option(help="Where the plant grows; by default the photo's position")
    ] = None,
    longitude: float | None = None,
    species: Annotated[list[str] | None, Option(metavar="A;B", help="Rank only these species")] = None,
    genus: Annotated[list[str] | None, Option(metavar="A;B", help="Rank only these genera")] = None,
    family: Annotated[list[str] | None, Option(metavar="A;B", help="Rank only these families")] = None,
    as_json: Annotated[bool, Option("--json", help="A line per photo: `file` and the HTTP answer")] = False,
    outline: Annotated[bool, Option("--outline", help="Add the leaf's outline to the JSON")] = False,
    similarities: Annotated[
        bool, Option("--similarities", help="Add each descriptor's similarity to it")
    ] = False,
) -> None:
    """Name the species in photos, without a server.

    The exit status is 1 if any photo failed.
    """
    from leafid.core.settings import load_settings
    from leafid.service.fields import IdentifyOptions, checked
    from leafid.service.identify.files import identify_files
    from leafid.service.intake.files import list_photos

    options = checked(
        IdentifyOptions,
        k=k,
        shape_weight=shape_weight,
        latitude=latitude,
        longitude=longitude,
        crop=[crop] if crop else [],
        species=species or [],
        genus=genus or [],
        family=family or [],
        outline=outline,
        similarities=similarities,
    )
    settings, failed = load_settings(method=method), False
    for path, found in identify_files(settings, list_photos(paths), options.query(), progress_bar):
        failed |= isinstance(found, LeafidError)
        print(_json(path, found) if as_json else _text(path, found), flush=True)
    raise Exit(int(failed))


def _json(path: Path, found: "Answer | LeafidError") -> str:
    if isinstance(found, LeafidError):
        return json.dumps({"file": str(path), "error": {"code": found.code, "detail": str(found)}})
    return json.dumps({"file": str(path), **found.model_dump(mode="json")})


def _text(path: Path, found: "Answer | LeafidError") -> str:
    if isinstance(found, LeafidError):
        return f"{path}: {found}"
    lines = [f"{path}: {found.verdict}"]
    if found.genus:
        lines[0] += f", but probably {found.genus.name} ({found.genus.score:.1%})"
    for result in found.results:
        common = f" ({result.common_names[0]})" if result.common_names else ""
        lines.append(f"  {result.rank:2d}. {result.score:6.1%}  {result.species}{common}")
        if result.location and result.location.weight:
            lines[-1] += f"; recorded {result.location.records}, {result.visual_score:.1%} by the photo alone"
    return "\n".join(lines + [f"  {notice}" for notice in found.notices])
