"""`POST /identify`."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from leafid.api.dependencies import LinksDep, ServiceDep
from leafid.api.schemas import Latitude, Longitude
from leafid.api.uploads import documented, read_upload, while_connected
from leafid.core.boxes import parse_box
from leafid.core.records import position
from leafid.core.types import Method
from leafid.service.identify.answers import Answer
from leafid.service.identify.photos import MAX_PHOTOS, Query, identify

FILES = {"image": MAX_PHOTOS}

router = APIRouter(tags=["identify"])


class IdentifyOptions(BaseModel):
    k: int = Field(default=5, ge=1, le=10**9, description="How many species to return")
    method: Method | None = Field(default=None, description="By default the server's")
    shape_weight: float | None = Field(
        default=None, ge=0, le=1, description="For `histograms`: 0 is texture alone, 1 is shape alone"
    )
    latitude: Latitude = None
    longitude: Longitude = None
    crop: list[str] = Field(default=[], description="`left,top,right,bottom` in pixels; one for each photo")
    outline: bool = Field(default=False, description="Add the outline of the leaf that was found")
    similarities: bool = Field(default=False, description="Add each descriptor's similarity")


@router.post("/identify", openapi_extra=documented(IdentifyOptions, files=FILES))
async def identify_leaf(request: Request, service: ServiceDep, links: LinksDep) -> Answer:
    """Rank the library's species for one to five photos of one plant. The photos are not kept.

    The options may also be given in the query string, as they must be when the body is the raw photo.
    """
    upload = await read_upload(request, IdentifyOptions, files=FILES)
    options = upload.options
    query = Query(
        k=options.k,
        method=options.method,
        shape_weight=options.shape_weight,
        position=position(options.latitude, options.longitude),
        crops=[parse_box(crop) if crop else None for crop in options.crop],
        outline=options.outline,
        similarities=options.similarities,
    )
    photos = [file.data for file in upload.files["image"]]
    answer = await while_connected(request, identify(service, photos, query, links))
    request.app.state.metrics.count_stages(answer.timing_ms)
    return answer
