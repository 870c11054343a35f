"""The answer to an identification, the same over HTTP and on the command line."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from leafid.core.records import GbifKey
from leafid.core.types import Method, Verdict, View


def on_request(description: str) -> Any:
    """A field that is left out, not null, where it does not apply."""
    return Field(default=None, description=description, exclude_if=lambda value: value is None)


class Picture(BaseModel):
    id: int = Field(description="The reference's id")
    url: str = Field(description="The leaf cut out on white, as a JPEG")
    credit: str | None


class SimilarReference(BaseModel):
    id: int = Field(description="The reference's id")
    url: str | None = Field(
        description="Its leaf cut out on white, as a JPEG. Where that is withheld, another leaf of the "
        "species; null if the species has no public picture"
    )
    credit: str | None = Field(description="Of the picture at `url`")


class Occurrence(BaseModel):
    records: Literal["nearby", "elsewhere", "none"] = Field(description="Where the species is recorded")
    weight: float | None = Field(description="From 1, far away, to 10, in the photo's cell; null if nowhere")


class Location(BaseModel):
    source: Literal["request", "photo"] = Field(description="Where the position came from")
    visual_verdict: Verdict = Field(description="The verdict without the position")


class Genus(BaseModel):
    name: str
    score: float = Field(
        description="The estimated probability that it is one of the library's species of it"
    )


class Result(BaseModel):
    rank: int
    species: str
    species_id: int
    authorship: str | None
    family: str | None
    common_names: list[str]
    gbif_key: GbifKey | None
    score: float = Field(description="The estimated probability that this species is right")
    visual_score: float | None = on_request("The score without the position, where a position counted")
    location: Occurrence | None = on_request("Where a position counted")
    reference: SimilarReference = Field(description="The species' most similar reference")
    similarities: dict[str, float] | None = on_request("To that reference, by descriptor")


class ItemError(BaseModel):
    """Why one photo of a request, or one page of a file, was not used."""

    code: str
    detail: str


class Photo(BaseModel):
    index: int = Field(description="The photo's place in the request, from 0")
    view: View | None = on_request("Whether one leaf was cut out, or the foliage was used as it is")
    width: int | None = on_request("Of the upright photo")
    height: int | None = on_request("Of the upright photo")
    leaves: int | None = on_request("Above 1, the main leaf was used; 0 for foliage")
    touches_frame: bool | None = on_request("The leaf may be cut off")
    outline: list[list[tuple[float, float]]] | None = on_request("Polygons in the upright photo's pixels")
    error: ItemError | None = on_request("Why this photo was not used")


class Prediction(BaseModel):
    verdict: Verdict
    method: Method
    results: list[Result]
    genus: Genus | None = Field(description="Where the genus is likely and the species is not")
    unknown: float = Field(description="The estimated probability that it is no species of this library")
    location: Location | None = on_request("Only with both a position and occurrence records")


class Answer(Prediction):
    photos: list[Photo]
    notices: list[str]
    timing_ms: dict[str, float] = Field(description="Stages are summed over the photos")
