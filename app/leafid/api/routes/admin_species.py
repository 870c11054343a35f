"""Renaming and merging species."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from leafid.api.dependencies import MAX_ID, NEEDS_KEY, Id, LinksDep, ServiceDep
from leafid.api.schemas import SpeciesList, SpeciesOut
from leafid.names.scientific import parse_name
from leafid.service.fields import GbifKeyField, Text
from leafid.service.library import curation
from leafid.store import species

router = APIRouter(prefix="/admin/species", tags=["admin"], dependencies=[NEEDS_KEY])


class SpeciesChanges(BaseModel):
    """Only the fields that are sent change. Null clears one."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: Text | None = Field(default=None, description="The old name stays as a synonym")
    authorship: Text | None = None
    family: Text | None = None
    common_names: list[Text] | None = None
    gbif_key: GbifKeyField = None


class Merge(BaseModel):
    into: int = Field(ge=1, le=MAX_ID, description="The id of the species that stays")


@router.get("")
async def list_all_species(service: ServiceDep, links: LinksDep) -> SpeciesList:
    """Every species, also those without references."""
    contents = service.mirror.contents
    listed = curation.find_species(contents, empty_too=True)
    return await service.compute(SpeciesList.of, listed, contents, links)


@router.patch("/{species_id}")
async def edit_species(
    species_id: Id, body: SpeciesChanges, service: ServiceDep, links: LinksDep
) -> SpeciesOut:
    changes = body.model_dump(exclude_unset=True)
    if body.name is not None:
        changes["name"] = parse_name(body.name)
    if "common_names" in changes:
        changes["common_names"] = tuple(dict.fromkeys(filter(None, body.common_names or ())))
    changed = await service.write(species.edit, species_id, changes)
    return SpeciesOut.of(changed, service.mirror.contents, links)


@router.post("/{species_id}/merge")
async def merge_species(species_id: Id, body: Merge, service: ServiceDep, links: LinksDep) -> SpeciesOut:
    """Move all references to another species, which takes this one's names as synonyms."""
    changed = await service.write(species.merge, species_id, into=body.into)
    return SpeciesOut.of(changed, service.mirror.contents, links)
