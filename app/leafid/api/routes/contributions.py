"""Contributing photos, and reviewing them."""

from datetime import UTC, datetime
from typing import Annotated, Self

from fastapi import APIRouter, File, Query, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from leafid.api.dependencies import (
    KNOWN_FILTERS,
    NEEDS_KEY,
    After,
    Caller,
    Id,
    LinksDep,
    ServiceDep,
    SpecimenFilter,
    Words,
)
from leafid.api.schemas import Next, Notices, file_response, next_page, private_picture
from leafid.api.uploads import UploadRoute, content
from leafid.core.records import PictureKind, Review, Taxon
from leafid.names.scientific import parse_name
from leafid.service.fields import DetailFields, Text
from leafid.service.identify.answers import Prediction
from leafid.service.library import review
from leafid.store import contributions

router = APIRouter(tags=["contributions"], route_class=UploadRoute, dependencies=[NEEDS_KEY])


class ContributionForm(DetailFields):
    image: UploadFile
    species: Text = Field(description="The scientific name that the contributor claims")


class Receipt(BaseModel):
    id: int
    species: str = Field(description="As claimed")
    state: Review
    reference_id: int | None = Field(description="Once accepted")
    created_at: datetime
    notices: Notices = []

    @classmethod
    def of(cls, one: contributions.Contribution, **more: object) -> Self:
        return cls.model_validate(
            vars(one) | more | {"created_at": datetime.fromtimestamp(one.created_at, UTC)}
        )


class Queued(Receipt, DetailFields):
    contributor: str = Field(description="The name of the key")
    filename: str | None
    known_species: bool = Field(description="Whether the library has the claimed species")
    species_id: int | None
    opinion: Prediction | None = Field(description="What the library makes of a pending photo")
    cutout_url: str
    frame_url: str
    original_url: str


class Queue(BaseModel):
    contributions: list[Queued]
    total: int
    next: Next


class Acceptance(BaseModel):
    model_config = ConfigDict(extra="forbid")

    species: Text | None = Field(default=None, description="The right name, if the claim is wrong")
    claim: Text | None = Field(default=None, description="The claim that you saw. If it has changed: 409")


@router.post(
    "/contributions",
    status_code=201,
    responses={
        200: {
            "model": Receipt,
            "description": "This key had sent the photo before. If it is pending, it is corrected",
        }
    },
)
async def contribute(
    form: Annotated[ContributionForm, File()], response: Response, key: Caller, service: ServiceDep
) -> Receipt:
    """Offer a labelled photo. It stays out of the index and out of public view until an admin accepts it."""
    details = form.details(form.image.filename)
    contribution, created = await review.contribute(service, key, content(form.image), form.species, details)
    response.status_code = 201 if created else 200
    return Receipt.of(contribution)


@router.get("/contributions/{contribution_id}")
async def get_contribution(contribution_id: Id, key: Caller, service: ServiceDep) -> Receipt:
    """What became of a contribution of this key."""
    return Receipt.of(await review.own_contribution(service, key, contribution_id))


@router.get("/admin/contributions", dependencies=[KNOWN_FILTERS])
async def list_contributions(
    service: ServiceDep,
    links: LinksDep,
    state: Review = Review.PENDING,
    specimen_id: SpecimenFilter = None,
    q: Words = "",
    after: After = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Queue:
    """The review queue, oldest first, with the service's own opinion beside each claim.

    `q` searches the claim, the contributor, the file's name, the specimen, the author and the licence.
    """
    found, total = await service.read(
        contributions.page, state=state, specimen_id=specimen_id, text=q, after=after, limit=limit + 1
    )
    listed = found[:limit]
    claimed = await review.claimed_species(service, listed)
    predictions = await review.predictions(service, listed, links)
    queued = [
        Queued.of(
            one,
            **vars(one.details),
            known_species=claimed[one.id] is not None,
            species_id=claimed[one.id],
            opinion=predictions.get(one.id),
            cutout_url=f"{links.base}/admin/contributions/{one.id}/cutout",
            frame_url=f"{links.base}/admin/contributions/{one.id}/frame",
            original_url=f"{links.base}/admin/contributions/{one.id}/original",
        )
        for one in listed
    ]
    return Queue(contributions=queued, total=total, next=next_page(found, limit))


@router.get(
    "/admin/contributions/{contribution_id}/{kind}",
    response_class=Response,
    responses=file_response("image/jpeg"),
)
async def get_contribution_picture(contribution_id: Id, kind: PictureKind, service: ServiceDep) -> Response:
    return private_picture(await service.read(contributions.picture, contribution_id, kind), kind)


@router.post("/admin/contributions/{contribution_id}/accept")
async def accept_contribution(
    contribution_id: Id, service: ServiceDep, body: Acceptance | None = None
) -> Receipt:
    """Make the photo a reference, of the claimed species or of a corrected one."""
    body = body or Acceptance()
    taxon = None if body.species is None else Taxon(parse_name(body.species))
    accepted, label = await review.accept(service, contribution_id, taxon=taxon, claim=body.claim)
    return Receipt.of(accepted, notices=label.notices)


@router.post("/admin/contributions/{contribution_id}/reject")
async def reject_contribution(contribution_id: Id, service: ServiceDep) -> Receipt:
    """Erase the photo and its details."""
    return Receipt.of(await service.write(contributions.reject, contribution_id))
