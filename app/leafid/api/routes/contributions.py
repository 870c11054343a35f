"""Contributing photos, and reviewing them."""

from datetime import UTC, datetime
from typing import Annotated, Self

from fastapi import APIRouter, File, Query, Request, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from leafid.api.dependencies import (
    KNOWN_FILTERS,
    NEEDS_KEY,
    After,
    Caller,
    Id,
    Limit,
    LinksDep,
    ServiceDep,
    SpecimenFilter,
    Words,
)
from leafid.api.disconnect import while_connected
from leafid.api.pictures import ShownKind, private_picture
from leafid.api.schemas import Next, Notices, file_response, next_page
from leafid.api.uploads import UploadRoute, content
from leafid.core.records import Review, Taxon
from leafid.names.scientific import parse_name
from leafid.service.fields import DetailFields, Text
from leafid.service.identify.answers import Prediction
from leafid.service.library import review
from leafid.store import contributions

router = APIRouter(tags=["contributions"], route_class=UploadRoute, dependencies=[NEEDS_KEY])


class ContributionForm(DetailFields):
    image: UploadFile
    species: Text = Field(default="", description="The name that the contributor claims, if they know it")
    suggested: bool = Field(default=False, description="The name was taken from this service's own answer")


class Receipt(BaseModel):
    id: int
    species: str | None = Field(description="As claimed; null if the contributor does not know")
    state: Review
    reason: str | None = Field(description="Why it was rejected, if the curator said")
    reference_id: int | None = Field(description="Once accepted")
    filed_as: str | None = Field(description="That reference's species today; null once it is deleted")
    created_at: datetime
    notices: Notices = []

    @classmethod
    def of(cls, one: contributions.Contribution, **more: object) -> Self:
        created_at = datetime.fromtimestamp(one.created_at, UTC)
        fields = vars(one) | vars(one.details) | {"species": one.species or None, "created_at": created_at}
        return cls.model_validate(fields | more)


class OwnContribution(Receipt, DetailFields):
    """A decision empties the details."""

    filename: str | None


class OwnContributions(BaseModel):
    contributions: list[OwnContribution]
    total: int
    next: Next


class Queued(OwnContribution):
    contributor: str = Field(description="The name of the key")
    suggested: bool = Field(description="The claim was this service's own answer, so `opinion` is no check")
    credit: str | None = Field(description="What accepting it publishes with the picture")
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
    credit: str | None = Field(default=None, description="Likewise the credit. Empty stands for none")


class RejectionReason(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    reason: Text | None = Field(default=None, description="For the contributor")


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
    form: Annotated[ContributionForm, File()],
    request: Request,
    response: Response,
    key: Caller,
    service: ServiceDep,
) -> Receipt:
    """Offer a labelled photo. It stays out of the index and out of public view until an admin accepts it.

    Once it is decided, sending it again under a new name gets 409.
    """
    details = form.details(form.image.filename)
    claim = contributions.Claim(form.species, form.suggested)
    work = review.contribute(service, key, content(form.image), claim, details)
    contribution, created = await while_connected(request, work)
    response.status_code = 201 if created else 200
    return Receipt.of(contribution)


@router.get("/contributions")
async def list_own_contributions(
    key: Caller, service: ServiceDep, after: After = 0, limit: Limit = 100
) -> OwnContributions:
    """What became of this key's contributions, the latest first."""
    found, total = await service.read(contributions.latest_of, key.name, before=after, limit=limit + 1)
    listed = [OwnContribution.of(one) for one in found[:limit]]
    return OwnContributions(contributions=listed, total=total, next=next_page(found, limit))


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

    `q` searches the claim, the contributor, the file's name, the specimen, author, licence and note.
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
            credit=review.credit_of(one),
            known_species=claimed.get(one.id) is not None,
            species_id=claimed.get(one.id),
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
async def get_contribution_picture(contribution_id: Id, kind: ShownKind, service: ServiceDep) -> Response:
    return await private_picture(service, contributions.picture, contribution_id, kind)


@router.post("/admin/contributions/{contribution_id}/accept")
async def accept_contribution(
    contribution_id: Id, service: ServiceDep, body: Acceptance | None = None
) -> Receipt:
    """Make the photo a reference, of the claimed species or of a corrected one.

    If it has been accepted under another name, the answer is 409: relabel the reference instead.
    """
    body = body or Acceptance()
    taxon = None if body.species is None else Taxon(parse_name(body.species))
    accepted, label = await review.accept(
        service, contribution_id, taxon=taxon, seen_claim=body.claim, seen_credit=body.credit
    )
    return Receipt.of(accepted, notices=label.notices)


@router.post("/admin/contributions/{contribution_id}/reject")
async def reject_contribution(
    contribution_id: Id, service: ServiceDep, body: RejectionReason | None = None
) -> Receipt:
    """Erase the photo and its details."""
    reason = body.reason if body else None
    return Receipt.of(await service.write(contributions.reject, contribution_id, reason))
