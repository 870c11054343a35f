"""Request and response shapes that several routers share."""

from collections.abc import Sequence
from typing import Annotated, Any, Protocol, Self

from fastapi import Response
from pydantic import BaseModel, BeforeValidator, Field

from leafid.core.records import MAX_TEXT, Capture, Details, Side, Species
from leafid.service.access import Links
from leafid.service.identify.answers import Picture
from leafid.service.identify.photos import picture
from leafid.service.library.mirror import Contents

Latitude = Annotated[float | None, Field(ge=-90, le=90, description="Decimal degrees, WGS 84")]
Longitude = Annotated[float | None, Field(ge=-180, le=180, description="Decimal degrees, WGS 84")]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
GbifKey = Annotated[int | None, Field(gt=0, lt=2**53)]
Next = Annotated[int | None, Field(description="Pass it as `after` for the next page; null on the last")]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
ANY_PICTURE: dict[int | str, dict[str, Any]] = {
    200: {"content": {"image/jpeg": {}, "application/octet-stream": {}}}
}


class DetailFields(BaseModel):
    specimen_id: Text | None = None
    side: Annotated[Side | None, AnyCase] = None
    capture: Annotated[Capture | None, AnyCase] = None
    author: Text | None = Field(default=None, description="Of the picture; shown in public")
    licence: Text | None = Field(default=None, description="Of the picture; shown in public")
    latitude: Latitude = None
    longitude: Longitude = None

    def details(self, filename: str | None) -> Details:
        return Details(filename=filename, **self.model_dump(include=set(DetailFields.model_fields)))


class SpeciesOut(BaseModel):
    id: int
    name: str
    authorship: str | None
    family: str | None
    common_names: list[str]
    gbif_key: int | None
    synonyms: list[str]
    references: int = Field(description="How many it has")
    picture: Picture | None

    @classmethod
    def of(cls, species: Species, contents: Contents, links: Links) -> Self:
        members = list(contents.members.get(species.id, ()))
        fields: dict[str, Any] = vars(species) | {"synonyms": list(species.synonyms.values())}
        return cls(
            **fields,
            references=len(members),
            picture=picture(contents, min(members), links) if members else None,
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


def private_picture(data: bytes, kind: str) -> Response:
    """An original is whatever someone uploaded, so a browser must save it and never show it."""
    if kind == "original":
        headers = {"Cache-Control": "no-store", "Content-Disposition": "attachment"}
        return Response(data, media_type="application/octet-stream", headers=headers)
    return Response(data, media_type="image/jpeg", headers={"Cache-Control": "no-store"})
