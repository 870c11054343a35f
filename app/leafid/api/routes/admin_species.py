"""Renaming and merging species, and taking either back."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from leafid.api.dependencies import KNOWN_FILTERS, MAX_ID, NEEDS_KEY, Id, LinksDep, ServiceDep, Words
from leafid.api.schemas import SpeciesList, SpeciesOut
from leafid.core.records import MAX_DESCRIPTION, MAX_SYNONYMS
from leafid.names.scientific import parse_name
from leafid.service.fields import GbifKeyField, Text
from leafid.service.library import curation
from leafid.store import merges, species

router = APIRouter(prefix="/admin/species", tags=["admin"], dependencies=[NEEDS_KEY])


class SpeciesChanges(BaseModel):
    """Only the fields that are sent change. Null clears one."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: Text | None = Field(
        default=None, description="The old name joins the synonyms, unless they are sent"
    )
    authorship: Text | None = None
    family: Text | None = None
    common_names: list[Text] | None = None
    gbif_key: GbifKeyField = None
    synonyms: list[Text] | None = Field(
        default=None, max_length=MAX_SYNONYMS, description="In place of all the present ones"
    )
    description: str | None = Field(
        default=None, max_length=MAX_DESCRIPTION, description="Plain text; public"
    )
    link: Text | None = Field(default=None, description="A web address; public")
    where_it_grows: Text | None = Field(default=None, description="Such as a bed of the garden; public")


class Merge(BaseModel):
    into: int = Field(ge=1, le=MAX_ID, description="The id of the species that stays")


class MergeOut(BaseModel):
    id: int = Field(description="Of the species that was merged")
    name: str
    into: int


class MergeList(BaseModel):
    merges: list[MergeOut]


@router.get("", dependencies=[KNOWN_FILTERS])
async def list_all_species(service: ServiceDep, links: LinksDep, q: Words = "") -> SpeciesList:
    """Every species, also those without references."""
    contents = service.mirror.contents
    listed = await service.compute(curation.find_species, contents, q, empty_too=True)
    return await service.compute(SpeciesList.of, listed, contents, links)


@router.get("/merges", dependencies=[KNOWN_FILTERS])
async def list_merges(service: ServiceDep) -> MergeList:
    """The species that were merged into others. Each merge can be undone."""
    return MergeList(merges=[MergeOut(**one._asdict()) for one in await service.read(merges.list_merges)])


@router.get("/{species_id}")
async def get_any_species(species_id: Id, service: ServiceDep, links: LinksDep) -> SpeciesOut:
    """Also one without references."""
    return SpeciesOut.of(await service.read(species.get, species_id), service.mirror.contents, links)


@router.patch("/{species_id}")
async def edit_species(
    species_id: Id, body: SpeciesChanges, service: ServiceDep, links: LinksDep
) -> SpeciesOut:
    """A name that belongs to another species gets 409. Removing a synonym moves no picture."""
    changes = body.model_dump(exclude_unset=True)
    if body.name is not None:
        changes["name"] = parse_name(body.name, body.authorship)
    if "synonyms" in changes:
        changes["synonyms"] = tuple(map(parse_name, filter(None, body.synonyms or ())))
    if "common_names" in changes:
        changes["common_names"] = tuple(dict.fromkeys(filter(None, body.common_names or ())))
    changed = await service.write(species.edit, species_id, changes)
    return SpeciesOut.of(changed, service.mirror.contents, links)


@router.post("/{species_id}/merge")
async def merge_species(species_id: Id, body: Merge, service: ServiceDep, links: LinksDep) -> SpeciesOut:
    """Move all references to another species, which takes this one's names as synonyms.

    It also gains the family, common names and texts that it lacks.
    """
    changed = await service.write(merges.merge, species_id, into=body.into)
    return SpeciesOut.of(changed, service.mirror.contents, links)


@router.post("/{species_id}/unmerge")
async def unmerge_species(species_id: Id, service: ServiceDep, links: LinksDep) -> SpeciesOut:
    """Undo this species' merge. Its references and names come back, and the other loses what it gained.

    References that were relabelled since stay where they are. Of a chain of merges, undo the last first.
    """
    restored = await service.write(merges.undo, species_id)
    return SpeciesOut.of(restored, service.mirror.contents, links)
