"""What callers may send besides a picture, checked alike for HTTP, Python and the commands."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from leafid.core.boxes import parse_box
from leafid.core.errors import InputError
from leafid.core.records import MAX_TEXT, Capture, Details, GbifKey, Side, Taxon, position
from leafid.core.types import Method
from leafid.names.scientific import parse_name
from leafid.service.identify.limits import Limit
from leafid.service.identify.photos import Query

Latitude = Annotated[float | None, Field(ge=-90, le=90, description="Decimal degrees, WGS 84")]
Longitude = Annotated[float | None, Field(ge=-180, le=180, description="Decimal degrees, WGS 84")]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
GbifKeyField = Annotated[GbifKey | None, Field(description="Such as 3189883 or 4R5YN")]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Model = TypeVar("Model", bound=BaseModel)


class DetailFields(BaseModel):
    specimen_id: Text | None = None
    side: Annotated[Side | None, AnyCase] = None
    capture: Annotated[Capture | None, AnyCase] = None
    author: Text | None = Field(default=None, description="Of the picture; shown in public")
    licence: Text | None = Field(default=None, description="Of the picture; shown in public")
    latitude: Latitude = None
    longitude: Longitude = None
    note: Text | None = Field(default=None, description="For curators; never public")

    def details(self, filename: str | None) -> Details:
        return Details(filename=filename, **self.model_dump(include=set(DetailFields.model_fields)))


class NewReferenceFields(DetailFields):
    species: Text = Field(description="The scientific name, with or without its authorship")
    authorship: Text | None = None
    family: Text | None = None
    common_names: list[Text] = Field(default=[], description="Repeat the field, or separate them with ;")
    gbif_key: GbifKeyField = None

    def taxon(self) -> Taxon:
        name = parse_name(self.species, self.authorship)
        return Taxon(name, self.family, _entries(self.common_names), self.gbif_key)


class IdentifyOptions(BaseModel):
    k: int = Field(default=5, ge=1, le=10**9, description="How many species to return")
    method: Method | None = Field(default=None, description="By default the server's")
    shape_weight: float | None = Field(
        default=None, ge=0, le=1, description="For `histograms`: 0 is texture alone, 1 is shape alone"
    )
    latitude: Latitude = None
    longitude: Longitude = None
    crop: list[str] = Field(default=[], description="`left,top,right,bottom` in pixels; one for each photo")
    species: list[str] = Field(default=[], description="Rank only these; repeat it, or separate them with ;")
    genus: list[str] = Field(default=[], description="Rank only the species of these genera")
    family: list[str] = Field(default=[], description="Rank only the species of these families")
    outline: bool = Field(default=False, description="Add the outline of the leaf that was found")
    similarities: bool = Field(default=False, description="Add each descriptor's similarity")

    def query(self) -> Query:
        return Query(
            k=self.k,
            method=self.method,
            shape_weight=self.shape_weight,
            position=position(self.latitude, self.longitude),
            crops=[parse_box(crop) if crop else None for crop in self.crop],
            limit=Limit(_entries([*self.species, *self.genus]), _entries(self.family)),
            outline=self.outline,
            similarities=self.similarities,
        )


def _entries(fields: Sequence[str]) -> tuple[str, ...]:
    """A field may be repeated, or hold several entries separated by semicolons."""
    parts = (part.strip() for field in fields for part in field.split(";"))
    return tuple(dict.fromkeys(filter(None, parts)))


def invalid_fields(faults: Sequence[Mapping[str, Any]]) -> InputError:
    """From pydantic's list of errors."""

    def explain(fault: Mapping[str, Any]) -> str:
        field = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "request")
        if field == "body":
            return "The body must be a JSON object, sent with `Content-Type: application/json`."
        return f"`{field}`: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."

    return InputError(" ".join(map(explain, faults[:5])))


def checked(model: type[Model], **values: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise invalid_fields(error.errors()) from None
