"""`POST /measure`, and the marker sheet."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from leafid.api.dependencies import ServiceDep
from leafid.api.uploads import documented, read_upload, while_connected
from leafid.core.measuring import BAR_MM, MeasureOptions, PaperSize
from leafid.service.measure.answers import Measurement, measurement
from leafid.service.measure.pages import marker_sheet, measure_upload

FILES = {"image": 1, "mask": 1}
PDF = "application/pdf"

router = APIRouter(tags=["measure"])


class MeasureForm(BaseModel):
    dpi: float | None = Field(default=None, description="The scale as dots per inch; wins over sheet and tag")
    px_per_mm: float | None = Field(default=None, description="Or the scale as pixels per millimetre")
    bar_mm: float = Field(default=BAR_MM, description="How long the marker sheet's bar came out in print")
    paper: bool = Field(default=False, description="Preprocess as Lakshika and Talagala: a 55×55 blur")
    overlay: bool = Field(default=False, description="Add a picture with outline, number, axes and petiole")


@router.post("/measure", openapi_extra=documented(MeasureForm, files=FILES))
async def measure_leaves(request: Request, service: ServiceDep) -> Measurement:
    """The traits of every leaf in `image`, on every page of a TIFF. The picture is not kept.

    `mask` is a black and white picture of the first page's leaves, used in place of the automatic mask.
    """
    upload = await read_upload(request, MeasureForm, files=FILES)
    options = MeasureOptions(**upload.options.model_dump())
    mask = next((file.data for file in upload.files["mask"]), None)
    work = service.run(measure_upload, upload.files["image"][0].data, options, mask)
    return measurement(await while_connected(request, work))


@router.get("/measure/marker-sheet", response_class=Response, responses={200: {"content": {PDF: {}}}})
async def get_marker_sheet(service: ServiceDep, size: PaperSize = PaperSize.A4) -> Response:
    """The sheet that gives photos a scale and corrects their perspective. Print it at 100%."""
    headers = {"Content-Disposition": f'inline; filename="marker-sheet-{size}.pdf"'}
    return Response(await service.run(marker_sheet, size), headers=headers, media_type=PDF)
