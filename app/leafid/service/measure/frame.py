"""Measured rows as a pandas table."""

from collections.abc import Sequence

import pandas as pd

from leafid.service.measure.pages import COLUMNS, Row
from leafid.traits.catalogue import TRAIT_COLUMNS

_TYPES = {
    **dict.fromkeys(("file", "flags", "error", "unit", "scale_source", "version"), "str"),
    **dict.fromkeys(("page", "leaf"), "Int64"),
    **dict.fromkeys(("mm_per_px", *TRAIT_COLUMNS), "float"),
}


def as_frame(rows: Sequence[Row], columns: Sequence[str] = COLUMNS) -> pd.DataFrame:
    """Each column has the same type whether or not it holds any value."""
    return pd.DataFrame(rows, columns=columns).astype(_TYPES)
