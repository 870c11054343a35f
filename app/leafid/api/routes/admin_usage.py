"""How the library is used."""

from typing import Annotated

from fastapi import APIRouter, Query

from leafid.api.dependencies import KNOWN_FILTERS, NEEDS_KEY, ServiceDep
from leafid.service.usage.summary import Usage, recent_usage

MAX_DAYS = 366

router = APIRouter(prefix="/admin/usage", tags=["admin"], dependencies=[NEEDS_KEY])


@router.get("", dependencies=[KNOWN_FILTERS])
async def get_usage(service: ServiceDep, days: Annotated[int, Query(ge=1, le=MAX_DAYS)] = 30) -> Usage:
    """Counts of identifications up to today. No photo, position, address or time of day is kept."""
    return await recent_usage(service, days)
