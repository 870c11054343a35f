"""From a picture's bytes to what the store keeps of it. Workers import this, so it stays light."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from leafid.core.descriptors import VERSIONS
from leafid.core.records import Derived, Details, NewReference, Taxon
from leafid.core.types import Method
from leafid.vision.pipeline import Description, describe

if TYPE_CHECKING:
    from leafid.vision.model.embedder import Embedder


def describe_reference(data: bytes, methods: Sequence[Method], *, embedder: "Embedder | None") -> Description:
    return describe(data, methods, embedder=embedder, thumbnails=True)


def picture_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def derived(description: Description) -> Derived:
    assert description.thumbnails
    return Derived(
        descriptors={VERSIONS[method]: data for method, data in description.descriptors.items()},
        cutout=description.thumbnails.cutout,
        frame=description.thumbnails.frame,
        size=description.size,
        sure=description.thumbnails.sure,
    )


def new_reference(
    data: bytes, sha256: str, description: Description, taxon: Taxon, details: Details
) -> NewReference:
    """Without a position in `details`, the picture's own is taken."""
    if details.latitude is None and description.position:
        details = replace(details, **description.position._asdict())
    return NewReference(data, sha256, derived(description), taxon, details)
