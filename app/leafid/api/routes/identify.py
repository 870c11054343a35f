"""`POST /identify`."""

from typing import Annotated

from fastapi import APIRouter, File, Request, UploadFile
from pydantic import Field

from leafid.api.counting import IdentifyRoute, count_answer
from leafid.api.dependencies import LinksDep, ServiceDep
from leafid.api.disconnect import while_connected
from leafid.api.uploads import content
from leafid.service.fields import IdentifyOptions
from leafid.service.identify.answers import Answer
from leafid.service.identify.photos import MAX_PHOTOS, identify

router = APIRouter(tags=["identify"], route_class=IdentifyRoute)


class IdentifyForm(IdentifyOptions):
    image: list[UploadFile] = Field(min_length=1, max_length=MAX_PHOTOS, description="Photos of one plant")


@router.post("/identify", name="identify")
async def identify_photos(
    form: Annotated[IdentifyForm, File()], request: Request, service: ServiceDep, links: LinksDep
) -> Answer:
    """Rank the library's species for one to five photos of one plant. The photos are not kept.

    One photo may also be sent as the raw body, with the options in the query string. If some photos are
    unusable, the rest are used. A `species`, `genus` or `family` that covers nothing gets a notice, or 422 if
    all do.
    """
    photos = [content(file) for file in form.image]
    answer = await while_connected(request, identify(service, photos, form.query(), links))
    count_answer(request, answer)
    return answer
