"""Request and response shapes that several routers share."""

from collections.abc import Sequence
from typing import Annotated, Any, Protocol, Self

from pydantic import BaseModel, Field

from leafid.core.records import GbifKey, Species
from leafid.service.access import Links
from leafid.service.identify.answers import Picture
from leafid.service.identify.photos import public_picture
from leafid.service.library.mirror import Contents

Next = Annotated[int | None, Field(description="Pass it as `after` for the next page; null on the last")]
Notices = Annotated[list[str], Field(description="How the label in this request was understood")]


class SpeciesOut(BaseModel):
    id: int
    name: str
    authorship: str | None
    family: str | None
    common_names: list[str]
    gbif_key: GbifKey | None
    synonyms: list[str]
    description: str | None
    link: str | None
    where_it_grows: str | None
    references: int = Field(description="How many it has")
    picture: Picture | None = Field(description="Null if it has no public picture")

    @classmethod
    def of(cls, species: Species, contents: Contents, links: Links) -> Self:
        fields: dict[str, Any] = vars(species) | {"synonyms": list(species.synonyms.values())}
        return cls(
            **fields,
            references=len(contents.members.get(species.id, ())),
            picture=public_picture(contents, species.id, links),
        )


class SpeciesList(BaseModel):
    species: list[SpeciesOut]
    uses_location: bool = Field(description="Whether any of them has occurrence records")

    @classmethod
    def of(cls, listed: Sequence[Species], contents: Contents, links: Links) -> Self:
        return cls(
            species=[SpeciesOut.of(species, contents, links) for species in listed],
            uses_location=len(contents.ranges) > 0,
        )


class Numbered(Protocol):
    @property
    def id(self) -> int: ...


def next_page(fetched: Sequence[Numbered], limit: int) -> int | None:
    """`fetched` was asked for with a limit one above the page's."""
    return fetched[limit - 1].id if len(fetched) > limit else None


def file_response(media_type: str) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`. Client generators know a file only as an octet stream."""
    binary = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"content": dict.fromkeys((media_type, "application/octet-stream"), binary)}}
