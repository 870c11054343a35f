"""Measured rows as a pandas table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leafid.core.errors import LeafidError
from leafid.core.measuring import Page
from leafid.service.measure.pages import COLUMNS, Pages, Row, rows
from leafid.traits.catalogue import TRAIT_COLUMNS

_TYPES = {
    **dict.fromkeys(("file", "flags", "error", "unit", "scale_source", "version"), "str"),
    **dict.fromkeys(("page", "leaf"), "Int64"),
    **dict.fromkeys(("mm_per_px", *TRAIT_COLUMNS), "float"),
}


def as_frame(table: Sequence[Row], columns: Sequence[str] = COLUMNS) -> pd.DataFrame:
    """Each column has the same type whether or not it holds any value."""
    return pd.DataFrame(table, columns=columns).astype(_TYPES)


def frame_of_files(files: Sequence[tuple[str, Pages | LeafidError]], *, outlines: bool) -> pd.DataFrame:
    """With `outlines`, a last column holds each leaf's points as an n × 2 array."""
    frame = as_frame([row for name, pages in files for row in rows(name, pages)])
    if not outlines:
        return frame
    pages = (page for _, each in files if isinstance(each, list) for page in each if isinstance(page, Page))
    points = [np.array(leaf.outline) for page in pages for leaf in page.leaves]
    return frame.join(pd.Series(points, frame.index[frame["leaf"].notna()], object, "outline"))
