"""`POST /measure`, and the marker sheet."""

from typing import Annotated

from fastapi import APIRouter, File, Request, Response, UploadFile
from pydantic import BaseModel, Field

from leafid.api.dependencies import ServiceDep
from leafid.api.disconnect import while_connected
from leafid.api.schemas import file_response
from leafid.api.uploads import UploadRoute, content
from leafid.core.boxes import four_numbers, parse_box
from leafid.core.measuring import BAR_MM, MeasureOptions, PaperSize, RulerUnit
from leafid.service.measure.answers import Measurement, measurement
from leafid.service.measure.pages import marker_sheet, measure_upload

PDF = "application/pdf"

router = APIRouter(tags=["measure"], route_class=UploadRoute)


class MeasureForm(BaseModel):
    image: UploadFile
    mask: UploadFile | None = Field(default=None, description="The first page's leaves, white on black")
    dpi: float | None = Field(default=None, description="The scale as dots per inch; wins over sheet and tag")
    px_per_mm: float | None = Field(default=None, description="Or the scale as pixels per millimetre")
    dots_mm: float | None = Field(default=None, description="Or the side of a square of four dots")
    ruler: RulerUnit | None = Field(default=None, description="Or the unit of a ruler in the picture")
    scale_points: str | None = Field(default=None, description="Or two points `x1,y1,x2,y2`, in pixels")
    scale_mm: float | None = Field(default=None, description="The distance between those two points")
    bar_mm: float = Field(default=BAR_MM, description="How long the marker sheet's bar came out in print")
    paper: bool = Field(default=False, description="Preprocess as Lakshika and Talagala: a 55×55 blur")
    crop: str | None = Field(default=None, description="Measure only `left,top,right,bottom`, in pixels")
    all_objects: bool = Field(default=False, description="Also measure what is no leaf")
    outlines: bool = Field(default=False, description="Add each leaf's outline as points")
    overlay: bool = Field(default=False, description="Add a picture that shows what was measured")


@router.post("/measure")
async def measure(form: Annotated[MeasureForm, File()], request: Request, service: ServiceDep) -> Measurement:
    """The traits of every leaf in `image`, on every page of a TIFF. The picture is not kept."""
    crop = parse_box(form.crop) if form.crop else None
    points = four_numbers(form.scale_points) if form.scale_points else None
    plain = form.model_dump(exclude={"image", "mask", "crop", "scale_points"})
    options = MeasureOptions(**plain, crop=crop, scale_points=points)
    mask = content(form.mask) if form.mask else None
    work = service.run(measure_upload, content(form.image), options, mask)
    return measurement(await while_connected(request, work))


@router.get("/measure/marker-sheet", response_class=Response, responses=file_response(PDF))
async def get_marker_sheet(service: ServiceDep, size: PaperSize = PaperSize.A4) -> Response:
    """The sheet that gives photos a scale and corrects their perspective. Print it at 100%."""
    headers = {"Content-Disposition": f'inline; filename="marker-sheet-{size}.pdf"'}
    return Response(await service.run(marker_sheet, size), headers=headers, media_type=PDF)
