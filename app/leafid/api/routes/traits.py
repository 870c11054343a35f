"""`GET /traits`."""

from fastapi import APIRouter

from leafid.service.trait_list import TraitList, trait_list

router = APIRouter(tags=["measure"])


@router.get("/traits")
async def list_traits() -> TraitList:
    """The group, unit and formula of each trait that `POST /measure` gives."""
    return trait_list()
