"""Described pictures. What is bulky waits in a temporary file, so that memory holds little but a table."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from leafid.core.errors import LeafidError
from leafid.core.types import Method
from leafid.study.evaluate.copies import find_copies, linked
from leafid.study.pictures import StudyPicture
from leafid.study.report.page import Thumbnail
from leafid.vision.decode.decoder import decode
from leafid.vision.pipeline import Description
from leafid.vision.thumbnails import MINIATURE_SIDE, THUMBNAIL_QUALITY, jpeg

SHOWN_SIDE = 256


class DescribedPicture(NamedTuple):
    picture: StudyPicture
    is_query: bool
    """Whether it is of the separate set of queries."""
    sha256: str | None
    result: Description | LeafidError
    """Made with thumbnails and variants."""


class Corpus:
    """`pictures` has a row per entry. Its `copy_of` is shared by copies, and `group` by a specimen's too."""

    def __init__(
        self, entries: Iterable[DescribedPicture], methods: Sequence[Method], variants: Iterable[str]
    ) -> None:
        self.methods = list(methods)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the corpus)
        self._places: dict[str, dict[int, tuple[int, int]]] = {
            name: {} for name in (*methods, *variants, "cutout", "frame", "miniature")
        }
        self._failed: dict[int, StudyPicture] = {}
        rows, timings = [], []
        names: dict[str, tuple[int, str]] = {}
        for row, (picture, is_query, sha256, result) in enumerate(entries):
            species = names.setdefault(picture.species.key, (len(names), picture.species.scientific))
            if isinstance(result, LeafidError):
                self._failed[row] = picture
                found: tuple[str | None, str | None, int, bool] = (str(result), None, 0, False)
            else:
                self._keep(row, result)
                found = (None, result.view.value, result.leaves, result.touches_frame)
            timings.append({} if isinstance(result, LeafidError) else result.timing_ms)
            known = (picture.specimen, picture.side, picture.capture)
            rows.append((picture.file, *species, *known, is_query, sha256, *found))
        columns = ["file", "species_id", "species", "specimen", "side", "capture", "is_query", "sha256"]
        self.pictures = pd.DataFrame(rows, columns=[*columns, "error", "view", "leaves", "touches_frame"])
        self.timing_ms = pd.DataFrame(timings, self.pictures.index)
        self._find_groups()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def descriptors(self, name: str) -> list[bytes | None]:
        """Of a method or variant, by row. None where describing failed; may be empty for foliage."""
        return list(self.stream(name))

    def stream(self, name: str) -> Iterator[bytes | None]:
        """The same, one at a time."""
        return (self._read(name, row) for row in range(len(self.pictures)))

    def cutout(self, row: int, label: str) -> Thumbnail:
        return Thumbnail(self._read("cutout", row), label, self.pictures["file"][row])

    def frame(self, row: int) -> Thumbnail:
        """The whole picture, with the leaf's outline if one was found."""
        shown = _plain_thumbnail(self._failed[row]) if row in self._failed else self._read("frame", row)
        return Thumbnail(shown, "", self.pictures["file"][row])

    def _keep(self, row: int, description: Description) -> None:
        assert description.thumbnails
        parts = {**(description.variants or {}), **vars(description.thumbnails)}
        parts |= {str(method): data for method, data in description.descriptors.items()}
        for name, places in self._places.items():
            places[row] = self._file.seek(0, os.SEEK_END), self._file.write(parts.get(name, b""))

    def _read(self, name: str, row: int) -> bytes | None:
        if row not in self._places[name]:
            return None
        start, size = self._places[name][row]
        self._file.seek(start)
        return self._file.read(size)

    def _find_groups(self) -> None:
        pictures = self.pictures
        described = pictures.index[pictures["error"].isna()]
        pixels = np.frombuffer(b"".join(filter(None, self.descriptors("miniature"))), np.uint8)
        miniatures = pixels.reshape(-1, MINIATURE_SIDE, MINIATURE_SIDE)
        copies = pd.Series(find_copies(miniatures, pictures["species_id"][described].to_numpy()), described)
        pictures["copy_of"] = linked(len(pictures), _chained(pictures, copies))
        # Two collectors may both have a specimen 12, so an id counts within its species.
        specimens = pictures.groupby([pictures["species_id"], pictures["specimen"].map(_folded)]).ngroup()
        pairs = [*_chained(pictures, pictures["copy_of"]), *_chained(pictures, specimens)]
        pictures["group"] = linked(len(pictures), pairs)


def _chained(pictures: pd.DataFrame, keys: pd.Series) -> list[tuple[int, int]]:
    """Each row that has a key, paired with the first row that has the same."""
    firsts = pictures.index.to_series().groupby(keys).transform("first").dropna().astype(int)
    return list(zip(firsts.index, firsts, strict=True))


def _folded(specimen: object) -> str | None:
    words = specimen.casefold().split() if isinstance(specimen, str) else []
    return " ".join(words) or None


def _plain_thumbnail(picture: StudyPicture) -> bytes | None:
    try:
        rgb = decode(picture.read(), max_side=SHOWN_SIDE).rgb
    except LeafidError:
        return None
    return jpeg(rgb, THUMBNAIL_QUALITY)
