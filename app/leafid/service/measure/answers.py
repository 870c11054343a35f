"""The answer of `POST /measure`. Its schema comes from the table of traits."""

import base64
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, create_model

from leafid.core.errors import LeafidError
from leafid.core.measuring import Flag, ScaleSource
from leafid.service.identify.answers import ItemError
from leafid.service.measure.pages import Pages
from leafid.traits.catalogue import TRAIT_COLUMNS, TRAITS, VERSION


def _traits_model() -> type[BaseModel]:
    optional = {trait.name for trait in TRAITS if trait.optional}

    def type_of(name: str, unit: str) -> object:
        number = int if unit == "count" else float
        return number | None if name in optional or unit.startswith("mm") else number

    fields: dict[str, Any] = {
        name: (
            type_of(name, unit),
            Field(description=f"{formula} [{unit}]", json_schema_extra={"x-unit": unit}),
        )
        for name, (unit, formula) in TRAIT_COLUMNS.items()
    }
    return create_model(
        "Traits",
        __doc__="Null is a size in millimetres without a scale, or what could not be measured.",
        **fields,
    )


if TYPE_CHECKING:
    Traits = BaseModel
else:
    Traits = _traits_model()


class MeasuredLeaf(BaseModel):
    page: int
    leaf: int = Field(description="Its number on the page, in reading order")
    flags: list[Flag]
    unit: str = Field(description="`mm` if the traits ending in `_mm` and `_mm2` are filled, else `px`")
    scale_source: ScaleSource
    mm_per_px: float | None
    traits: Traits
    outline: list[list[float]] | None = Field(
        default=None, description="If asked for: x and y in `unit`, anticlockwise from the base, with y up"
    )


class MeasuredPage(BaseModel):
    page: int
    error: ItemError | None = Field(default=None, description="Why this page gave no leaf")
    left_out: int = Field(default=0, description="How many objects are no leaf; `all_objects` measures them")
    overlay: str | None = Field(default=None, description="A JPEG as a data URL, if asked for")


class Measurement(BaseModel):
    version: str = Field(description="Of the measuring pipeline; compare traits of one version only")
    leaves: list[MeasuredLeaf]
    pages: list[MeasuredPage]


def measurement(pages: Pages) -> Measurement:
    answer = Measurement(version=VERSION, leaves=[], pages=[])
    for number, page in enumerate(pages, 1):
        if isinstance(page, LeafidError):
            answer.pages.append(MeasuredPage(page=number, error=ItemError(code=page.code, detail=str(page))))
            continue
        overlay = (
            f"data:image/jpeg;base64,{base64.b64encode(page.overlay).decode()}" if page.overlay else None
        )
        answer.pages.append(MeasuredPage(page=number, left_out=page.left_out, overlay=overlay))
        answer.leaves += [
            MeasuredLeaf(
                page=number,
                leaf=leaf.number,
                flags=list(leaf.flags),
                unit=page.unit,
                scale_source=page.scale_source,
                mm_per_px=page.mm_per_px,
                traits=Traits.model_validate(leaf.traits),
                outline=None if leaf.outline is None else [list(point) for point in leaf.outline],
            )
            for leaf in page.leaves
        ]
    return answer
