"""Which folders name the species, for a client that uploads a tree of pictures."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from leafid.api.dependencies import NEEDS_KEY, ServiceDep
from leafid.service.fields import Text
from leafid.service.intake.files import is_litter
from leafid.service.intake.tree import FolderTree

MAX_LEVELS = 20

router = APIRouter(prefix="/admin/folders", tags=["admin"], dependencies=[NEEDS_KEY])


def _shallow(path: str) -> str:
    if path.count("/") >= MAX_LEVELS:
        raise ValueError(f"A path has more than {MAX_LEVELS} levels")
    return path


class Folders(BaseModel):
    model_config = ConfigDict(extra="forbid")

    folders: list[Annotated[Text, AfterValidator(_shallow)]] = Field(
        description="Those that hold pictures, such as `Oxford/Quercus robur`"
    )


class FolderLevel(BaseModel):
    level: int
    examples: str
    species: list[str | None] = Field(description="For each folder; null for one that has none")


class FolderLevels(BaseModel):
    species_level: int | None = Field(description="As `leafid import` would choose it; null in doubt")
    levels: list[FolderLevel]


@router.post("")
async def read_folders(body: Folders, service: ServiceDep) -> FolderLevels:
    """The species that each level of these folders would give. Nothing is stored."""
    return await service.compute(_levels, body.folders)


def _levels(folders: list[str]) -> FolderLevels:
    tree = FolderTree(folder for folder in folders if not any(map(is_litter, folder.split("/"))))
    levels = [
        FolderLevel(
            level=level, examples=examples, species=list(map(tree.species(level).labels.get, folders))
        )
        for level, examples in tree.examples().items()
    ]
    return FolderLevels(species_level=tree.evident_level(), levels=levels)
