"""What the public may see of the library: species, and references as cut-out leaves."""

from datetime import UTC, datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel

from leafid.api.dependencies import After, Id, Limit, LinksDep, ServiceDep, Words
from leafid.api.schemas import Next, SpeciesList, SpeciesOut, file_response, next_page
from leafid.core.records import State
from leafid.service.identify.answers import Picture
from leafid.service.library import curation
from leafid.service.library.mirror import credit
from leafid.store import references
from leafid.store.public_pictures import PictureState

CACHE_SECONDS = 60
"""How long a browser may still show a picture that has been hidden or replaced."""

router = APIRouter(tags=["library"])


class PublicReference(Picture):
    author: str | None
    licence: str | None
    created_at: datetime


class PublicReferences(BaseModel):
    references: list[PublicReference]
    total: int
    next: Next


@router.get("/species")
async def list_species(service: ServiceDep, links: LinksDep, q: Words = "") -> SpeciesList:
    """The species that have references, by name. `q` searches names and families."""
    contents = service.mirror.contents
    return await service.compute(lambda: SpeciesList.of(curation.find_species(contents, q), contents, links))


@router.get("/species/{species_id}")
async def get_species(species_id: Id, service: ServiceDep, links: LinksDep) -> SpeciesOut:
    contents = service.mirror.contents
    return SpeciesOut.of(curation.public_species(contents, species_id), contents, links)


@router.get("/species/{species_id}/references")
async def list_pictures(
    species_id: Id, service: ServiceDep, links: LinksDep, after: After = 0, limit: Limit = 100
) -> PublicReferences:
    """Those of the species' references that have a public picture."""
    curation.public_species(service.mirror.contents, species_id)
    found, total = await service.read(
        references.page,
        state=State.ACTIVE,
        species_id=species_id,
        picture=PictureState.PUBLIC,
        after=after,
        limit=limit + 1,
    )
    pictures = [
        PublicReference(
            id=one.id,
            url=links.picture(one.id),
            credit=credit(one.details.author, one.details.licence),
            author=one.details.author,
            licence=one.details.licence,
            created_at=datetime.fromtimestamp(one.created_at, UTC),
        )
        for one in found[:limit]
    ]
    return PublicReferences(references=pictures, total=total, next=next_page(found, limit))


@router.get(
    "/references/{reference_id}/picture", response_class=Response, responses=file_response("image/jpeg")
)
async def get_picture(reference_id: Id, service: ServiceDep) -> Response:
    """The leaf alone on white, without the rest of its frame and without metadata."""
    headers = {"Cache-Control": f"private, max-age={CACHE_SECONDS}"}
    return Response(
        await service.read(references.public_picture, reference_id), media_type="image/jpeg", headers=headers
    )
