"""Adding and curating references."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, File, Query, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from leafid.api.dependencies import (
    KNOWN_FILTERS,
    MAX_ID,
    MAX_PAGE,
    NEEDS_KEY,
    After,
    Id,
    Limit,
    LinksDep,
    ServiceDep,
    SpecimenFilter,
    Words,
)
from leafid.api.pictures import ShownKind, private_picture
from leafid.api.schemas import Next, Notices, file_response, next_page
from leafid.api.uploads import UploadRoute, content
from leafid.core.records import Reference, State, Taxon, Visibility
from leafid.names.resolving import Resolution
from leafid.names.scientific import parse_name
from leafid.service.access import Links
from leafid.service.fields import DetailFields, NewReferenceFields, Text
from leafid.service.library import curation
from leafid.service.runtime import Service
from leafid.store import public_pictures, references
from leafid.store.adding import Outcome
from leafid.store.public_pictures import PictureState

ID_LIST = rf"^[0-9]{{1,9}}(,[0-9]{{1,9}}){{0,{MAX_PAGE - 1}}}$"

router = APIRouter(prefix="/admin", tags=["admin"], route_class=UploadRoute, dependencies=[NEEDS_KEY])


class ReferenceForm(NewReferenceFields):
    image: UploadFile
    revive: bool = Field(
        default=True, description="False leaves a deleted picture deleted, as an import does"
    )


class ReferenceChanges(DetailFields):
    """Only the fields that are sent change. Null clears one."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    species: Text | None = Field(default=None, description="Relabel; a new name makes a new species")
    visibility: Visibility = Field(
        default=Visibility.AUTO,
        description="Publish or hide its cut-out; `auto` shows one that is beyond doubt",
    )


class ReferenceOut(DetailFields):
    id: int
    species: str
    species_id: int
    state: State
    filename: str | None
    sha256: str
    width: int
    height: int
    created_at: datetime
    visibility: Visibility = Field(description="What a curator chose")
    picture: PictureState = Field(description="Whether the public sees its cut-out, or why not")
    url: str = Field(description="The cut-out's public address, which answers while `picture` is `public`")
    cutout_url: str
    frame_url: str = Field(description="The whole picture, with the leaf's outline")
    original_url: str
    problem: str | None = Field(description="Why today's pipeline cannot describe it, and so not find it")
    notices: Notices = Field(default=[])
    relabelled: bool = Field(default=False, description="A curator has corrected the label in this upload")


class References(BaseModel):
    references: list[ReferenceOut]
    total: int
    next: Next


class Purged(BaseModel):
    purged: int


@router.post(
    "/references",
    status_code=201,
    responses={200: {"model": ReferenceOut, "description": "The picture was there already"}},
)
async def add_reference(
    form: Annotated[ReferenceForm, File()], response: Response, service: ServiceDep, links: LinksDep
) -> ReferenceOut:
    """Answers once the reference is committed and searchable. It is safe to retry.

    A picture that the library has under another species gets 409, unless a curator relabelled it. A deleted
    or purged one comes back. The species' details fill blanks, and never overwrite.
    """
    details = form.details(form.image.filename)
    label = await curation.resolve(service, form.taxon())
    data = content(form.image)
    reference, outcome = await curation.add_reference(service, data, label.taxon, details, revive=form.revive)
    response.status_code = 201 if outcome is Outcome.ADDED else 200
    response.headers["Location"] = f"{links.base}/admin/references/{reference.id}"
    record = await _one(service, reference, links, label)
    record.relabelled = outcome is Outcome.RELABELLED
    return record


@router.get("/references", dependencies=[KNOWN_FILTERS])
async def list_references(
    service: ServiceDep,
    links: LinksDep,
    ids: Annotated[str | None, Query(pattern=ID_LIST, description="Such as `7,12`")] = None,
    species_id: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None,
    specimen_id: SpecimenFilter = None,
    q: Words = "",
    picture: PictureState | None = None,
    state: Literal["active", "deleted"] = "active",
    after: After = 0,
    limit: Limit = 100,
) -> References:
    """`q` searches the species' name, the file's name, the specimen, author, licence and note."""
    found, total = await service.read(
        references.page,
        state=State(state),
        ids=[int(one) for one in ids.split(",")] if ids else None,
        species_id=species_id,
        specimen_id=specimen_id,
        picture=picture,
        text=q,
        after=after,
        limit=limit + 1,
    )
    return References(
        references=await _many(service, found[:limit], links), total=total, next=next_page(found, limit)
    )


@router.get("/references/{reference_id}")
async def get_reference(reference_id: Id, service: ServiceDep, links: LinksDep) -> ReferenceOut:
    return await _one(service, await service.read(references.get, reference_id), links)


@router.patch("/references/{reference_id}")
async def edit_reference(
    reference_id: Id, body: ReferenceChanges, service: ServiceDep, links: LinksDep
) -> ReferenceOut:
    """Relabel, hide or publish it, or change its details. A synonym of its own species gets 409."""
    label = None
    if body.species is not None:
        label = await curation.resolve_correction(service, reference_id, Taxon(parse_name(body.species)))
    changes = body.model_dump(exclude_unset=True, exclude={"species"})
    taxon = label.taxon if label else None
    reference = await service.write(references.edit, reference_id, taxon=taxon, changes=changes)
    return await _one(service, reference, links, label)


@router.delete("/references/{reference_id}")
async def delete_reference(reference_id: Id, service: ServiceDep, links: LinksDep) -> ReferenceOut:
    """It can be restored until it is purged."""
    return await _one(service, await service.write(references.set_deleted, reference_id, deleted=True), links)


@router.post("/references/{reference_id}/restore")
async def restore_reference(reference_id: Id, service: ServiceDep, links: LinksDep) -> ReferenceOut:
    return await _one(
        service, await service.write(references.set_deleted, reference_id, deleted=False), links
    )


@router.post("/references/{reference_id}/purge")
async def purge_reference(reference_id: Id, service: ServiceDep) -> Purged:
    """Erase a deleted reference for good. Its hash and label stay, so that imports skip the picture."""
    return Purged(purged=await service.write(references.purge, reference_id))


@router.post("/purge", dependencies=[KNOWN_FILTERS])
async def purge_all(service: ServiceDep) -> Purged:
    """Erase every deleted reference for good."""
    return Purged(purged=await service.write(references.purge))


@router.get(
    "/references/{reference_id}/{kind}", response_class=Response, responses=file_response("image/jpeg")
)
async def get_reference_picture(reference_id: Id, kind: ShownKind, service: ServiceDep) -> Response:
    """The `frame` shows the outline that was found, and the `preview` is the original as a small JPEG."""
    return await private_picture(service, references.picture, reference_id, kind)


async def _one(
    service: Service, reference: Reference, links: Links, label: Resolution | None = None
) -> ReferenceOut:
    (record,) = await _many(service, [reference], links)
    record.notices = list(label.notices) if label else []
    return record


async def _many(service: Service, listed: list[Reference], links: Links) -> list[ReferenceOut]:
    problems = await curation.problems(service, listed)
    pictures = await service.read(public_pictures.states, [one.id for one in listed])
    return [
        ReferenceOut(
            **vars(one.details),
            id=one.id,
            species=one.species,
            species_id=one.species_id,
            state=one.state,
            sha256=one.sha256,
            width=one.size[0],
            height=one.size[1],
            created_at=datetime.fromtimestamp(one.created_at, UTC),
            picture=pictures[one.id],
            url=links.picture(one.id),
            cutout_url=f"{links.base}/admin/references/{one.id}/cutout",
            frame_url=f"{links.base}/admin/references/{one.id}/frame",
            original_url=f"{links.base}/admin/references/{one.id}/original",
            problem=problems.get(one.id),
        )
        for one in listed
    ]
