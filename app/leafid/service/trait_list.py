"""The catalogue of traits, for a client that shows measurements."""

from pydantic import BaseModel, Field

from leafid.traits.catalogue import TRAITS


class TraitDescription(BaseModel):
    name: str
    group: str
    unit: str
    formula: str
    metric_name: str | None = Field(description="Where it stands in millimetres, if its unit is of pixels")


class TraitList(BaseModel):
    traits: list[TraitDescription]


def trait_list() -> TraitList:
    return TraitList(traits=[TraitDescription.model_validate(one, from_attributes=True) for one in TRAITS])
