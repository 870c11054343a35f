"""`POST /preview`, for a client that cannot decode a photo itself."""

import base64
from typing import Annotated

from fastapi import APIRouter, File, Request, UploadFile
from pydantic import BaseModel, Field

from leafid.api.dependencies import ServiceDep
from leafid.api.disconnect import while_connected
from leafid.api.uploads import UploadRoute, content
from leafid.service.display import MAX_SIDE_PIXELS, display_copy

router = APIRouter(tags=["identify"], route_class=UploadRoute)


class PreviewForm(BaseModel):
    image: UploadFile


class PhotoPreview(BaseModel):
    jpeg: str = Field(description=f"In Base64; upright, and at most {MAX_SIDE_PIXELS} pixels long")
    width: int = Field(description="Of the upright original")
    height: int
    latitude: float | None
    longitude: float | None


@router.post("/preview")
async def preview(
    form: Annotated[PreviewForm, File()], request: Request, service: ServiceDep
) -> PhotoPreview:
    """A small JPEG of a photo in any format, such as HEIC or TIFF. The photo is not kept."""
    copy = await while_connected(request, service.run(display_copy, content(form.image)))
    width, height = copy.size
    latitude, longitude = copy.position or (None, None)
    jpeg = base64.b64encode(copy.jpeg).decode()
    return PhotoPreview(jpeg=jpeg, width=width, height=height, latitude=latitude, longitude=longitude)
