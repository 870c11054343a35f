"""`leafid segment`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

from leafid.cli.options import MethodOption, Photos
from leafid.cli.progress import complain, progress_bar
from leafid.core.errors import LeafidError
from leafid.core.types import Method


def segment(
    paths: Photos,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the masks")],
    method: MethodOption = None,
    paper_em: Annotated[
        bool, Option("--paper-em", help="Cluster colours as Carranza-Rojas and Mata-Montero did")
    ] = False,
) -> None:
    """Write each photo's leaf mask.

    <stem>.png has the photo's size, and includes the stalk. The exit status is 1 if any photo failed.
    """
    from leafid.core.settings import load_settings
    from leafid.service.intake.files import list_photos
    from leafid.service.measure.masks import write_masks

    if paper_em and method:
        raise BadParameter("Give --method or --paper-em, not both.")
    settings = load_settings(method=Method.HISTOGRAMS if paper_em else method)
    photos, failed = list_photos(paths), 0
    with progress_bar(len(photos), "photo") as advance:
        for photo, outcome in write_masks(settings, photos, out, advance, paper_em=paper_em):
            if isinstance(outcome, LeafidError):
                failed += 1
                complain(f"{photo}: {outcome}")
    print(f"Wrote masks for {len(photos) - failed} of {len(photos)} photos to {out}")
    raise Exit(int(failed > 0))
