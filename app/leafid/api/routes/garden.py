"""The name and the tagline on the page."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from leafid.api.dependencies import NEEDS_KEY, ServiceDep
from leafid.core.records import MAX_GARDEN_NAME, MAX_TAGLINE, Garden
from leafid.store import garden

router = APIRouter()


class GardenFields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(default=None, max_length=MAX_GARDEN_NAME)
    tagline: str | None = Field(default=None, max_length=MAX_TAGLINE, description="A line under the name")


@router.get("/garden", tags=["library"])
async def get_garden(service: ServiceDep) -> GardenFields:
    """Whose library this is."""
    return GardenFields(**vars(service.mirror.contents.garden))


@router.put("/admin/garden", tags=["admin"], dependencies=[NEEDS_KEY])
async def set_garden(body: GardenFields, service: ServiceDep) -> GardenFields:
    await service.write(garden.put, Garden(body.name, body.tagline))
    return await get_garden(service)
