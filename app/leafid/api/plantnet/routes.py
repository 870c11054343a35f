"""Pl@ntNet's API, version 2, over the same use cases as the service's own routes."""

import re
import secrets
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, File, Query, Request, UploadFile
from pydantic import BaseModel, Field

from leafid.api.counting import IdentifyRoute, count_answer
from leafid.api.dependencies import LinksDep, ServiceDep
from leafid.api.disconnect import while_connected
from leafid.api.plantnet.errors import PREFIX, PlantNetError
from leafid.api.plantnet.schemas import (
    Candidate,
    Echo,
    Identification,
    ListedSpecies,
    OtherResults,
    PredictedOrgan,
    Project,
    RelatedImage,
)
from leafid.api.uploads import content
from leafid.core.descriptors import VERSIONS
from leafid.core.errors import InputError, NoLeafError, UnreadableImageError
from leafid.core.types import Verdict
from leafid.service.access import Links
from leafid.service.identify import photos
from leafid.service.identify.answers import Answer, Result
from leafid.service.library import curation
from leafid.service.runtime import Service

PROJECT = "library"
OTHER_ORGANS = ("flower", "fruit", "bark", "seed", "bud", "anatomy", "aerial")
ORGANS = ("leaf", *OTHER_ORGANS, "auto", "habit", "branch", "scan", "sheet", "drawing", "other")
RELATED_IMAGES = 3
NO_QUOTA = 999_999
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})?")


class MultipartRoute(IdentifyRoute):
    """Pl@ntNet takes no raw body."""

    raw_body = False


router = APIRouter(
    prefix=PREFIX,
    tags=["plantnet"],
    route_class=MultipartRoute,
    generate_unique_id_function=lambda route: f"plantnet_{route.name}",
    responses={statuses: {"model": PlantNetError} for statuses in ("4XX", "5XX")},
)


class PlantNetForm(BaseModel):
    images: list[UploadFile] = Field(min_length=1, max_length=photos.MAX_PHOTOS)
    organs: list[str] = Field(default=[], description=f"One for each image, or none: {', '.join(ORGANS)}")
    include_related_images: bool = Field(default=False, alias="include-related-images")
    no_reject: bool = Field(default=False, alias="no-reject", description="Rank even if nothing fits")
    nb_results: int = Field(default=10, ge=1, le=10**9, alias="nb-results")
    lang: str = Field(default="en", description="Echoed; names are not translated")
    type: Literal["kt", "legacy"] | None = None
    detailed: bool = Field(default=False, description="Add scores for genera and families")


@router.post("/identify", include_in_schema=False)
async def identify_in_all(
    options: Annotated[PlantNetForm, File()], request: Request, service: ServiceDep, links: LinksDep
) -> Identification:
    return await identify("all", options, request, service, links)


@router.post("/identify/{project}")
async def identify(
    project: str,
    options: Annotated[PlantNetForm, File()],
    request: Request,
    service: ServiceDep,
    links: LinksDep,
) -> Identification:
    """Every `project` means this library. The options may be in the query string, as Pl@ntNet has them.

    Images marked `flower`, `fruit`, `bark`, `seed`, `bud`, `anatomy` or `aerial` are left out, unless there
    are no others. The verdict `unknown` is a 404, since clients show `bestMatch` as the answer; `no-reject`
    ranks anyway. The format has no other verdict, so go by the score. The genus is the name's first word,
    and what the library does not know is empty.
    """
    files = options.images
    organs = _checked_organs(options, len(files))
    # A flower would only blur what the leaves say. With nothing else to go on, a leaf is still looked for.
    sent = [at for at, organ in enumerate(organs) if organ not in OTHER_ORGANS] or list(range(len(files)))
    k = len(service.mirror.contents.species) if options.detailed else options.nb_results
    work = photos.identify(service, [content(files[at]) for at in sent], photos.Query(k=k), links)
    try:
        answer = await while_connected(request, work)
    except UnreadableImageError:
        raise _unsupported(sent[0]) from None
    count_answer(request, answer)
    _check(answer, sent, options)

    results = answer.results[: options.nb_results]
    images = await _related(service, results, links) if options.include_related_images else {}
    candidates = [Candidate.of(result, images.get(result.species_id)) for result in results]
    ids = [secrets.token_hex(16) for _ in files]
    used = {sent[photo.index] for photo in answer.photos if not photo.error}
    return Identification(
        query=Echo(
            project=project,
            images=ids,
            organs=organs,
            include_related_images=options.include_related_images,
            no_reject=options.no_reject,
            type=options.type,
        ),
        predicted_organs=[
            PredictedOrgan(
                image=ids[at],
                filename=file.filename or "",
                organ="leaf" if at in used else organs[at] if organs[at] in OTHER_ORGANS else "other",
                score=float(at in used),
            )
            for at, file in enumerate(files)
        ],
        language=options.lang,
        prefered_referential=PROJECT,
        best_match=candidates[0].species.scientific_name,
        results=candidates,
        other_results=OtherResults.of(answer.results, options.nb_results) if options.detailed else None,
        version=f"leafid ({VERSIONS[answer.method]})",
        remaining_identification_requests=NO_QUOTA,
    )


@router.get("/identify/{project}", include_in_schema=False)
async def identify_addresses(project: str) -> None:
    raise InputError("Pictures are not fetched from URLs. POST them as multipart/form-data, in `images`.")


@router.get("/languages")
async def languages() -> list[str]:
    return ["en"]


@router.get("/projects")
async def projects(service: ServiceDep) -> list[Project]:
    """The library, as the only project."""
    count = len(curation.find_species(service.mirror.contents))
    return [
        Project(id=PROJECT, title="leafid", description="The species of this library", species_count=count)
    ]


@router.get("/species")
async def species(
    service: ServiceDep,
    prefix: Annotated[str, Query(description="The start of the scientific name")] = "",
    page: Annotated[int | None, Query(ge=1, description="Counts only together with `pageSize`")] = None,
    size: Annotated[int | None, Query(ge=1, alias="pageSize")] = None,
) -> list[ListedSpecies]:
    def listed() -> list[ListedSpecies]:
        every = curation.find_species(service.mirror.contents)
        found = [one for one in every if one.name.casefold().startswith(prefix.casefold())]
        shown = found[(page - 1) * size : page * size] if page and size else found
        return [ListedSpecies.of(one) for one in shown]

    return await service.compute(listed)


@router.get("/projects/{project}/species")
async def project_species(
    project: str, listed: Annotated[list[ListedSpecies], Depends(species)]
) -> list[ListedSpecies]:
    return listed


@router.get("/_status")
async def status(service: ServiceDep) -> dict[str, str]:
    await service.require_described()
    return {"status": "ok"}


def _checked_organs(options: PlantNetForm, images: int) -> list[str]:
    if not _LANGUAGE.fullmatch(options.lang):
        raise InputError('"lang" must be one of [en], or any other language code')
    if not set(options.organs) <= set(ORGANS):
        raise InputError(f'"organs" must be one of [{", ".join(ORGANS)}]')
    if options.organs and len(options.organs) != images:
        raise InputError('Send one "organs" for each of the "images", or none')
    return options.organs or ["auto"] * images


def _check(answer: Answer, sent: list[int], options: PlantNetForm) -> None:
    for photo in answer.photos:
        if photo.error and photo.error.code == UnreadableImageError.code:
            raise _unsupported(sent[photo.index])
    # Clients show `bestMatch` as the answer, whatever its score.
    if not answer.results or (answer.verdict is Verdict.UNKNOWN and not options.no_reject):
        raise NoLeafError("No species of the library fits.")


def _unsupported(index: int) -> InputError:
    return InputError(f"Unsupported file type for image[{index}] (jpeg or png)")


async def _related(service: Service, results: list[Result], links: Links) -> dict[int, list[RelatedImage]]:
    """By species: its most similar reference, then others."""
    best = {result.species_id: result.reference.id for result in results}
    examples = await curation.examples(service, best, each=RELATED_IMAGES)
    return {
        species_id: [RelatedImage.of(reference, links.picture(reference.id)) for reference in references]
        for species_id, references in examples.items()
    }
