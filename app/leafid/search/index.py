"""The index of a library, one for each method."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from leafid.core.descriptors import CUTOUT_BYTES, HISTOGRAM_BYTES, PICTURE_BYTES, Combined
from leafid.core.types import Method, Position
from leafid.search.combined import CombinedIndex
from leafid.search.histograms import HistogramIndex
from leafid.search.location import Ranges, cells_of
from leafid.search.ranking import Ranking


class Index(Protocol):
    """Searches may run in any number of threads while one other thread adds and removes."""

    def __len__(self) -> int: ...

    @property
    def needs_pictures(self) -> bool:
        """Whether some species has foliage alone, so that a picked leaf needs its picture described too."""

    def loading(self, count: int) -> AbstractContextManager[None]:
        """For adding about so many references in batches: room is made once, and sketches at the end."""

    def add(
        self, reference_ids: Sequence[int], species_ids: Sequence[int], descriptors: Sequence[bytes]
    ) -> None:
        """A known reference is replaced."""

    def remove(self, reference_ids: Iterable[int]) -> None:
        """Unknown references are ignored."""

    def search(
        self,
        queries: Sequence[bytes],
        *,
        k: int,
        shape_weight: float | None = None,
        exclude: Collection[int] = (),
        among: Collection[int] | None = None,
    ) -> Ranking:
        """The best `k` species for photos of one plant, as if the references in `exclude` were absent.

        With `among`, so are all species but those.
        """


def new_index(method: Method) -> Index:
    """An empty index with the shipped weights."""
    return CombinedIndex() if method is Method.COMBINED else HistogramIndex()


def warm_up(method: Method) -> None:
    """Load the search's compiled code, which must not fall on a user's request."""
    both = Combined(bytes([1]) * CUTOUT_BYTES, bytes([1]) * PICTURE_BYTES, clear=False)
    descriptor = both.pack() if method is Method.COMBINED else bytes([1]) * HISTOGRAM_BYTES
    index = new_index(method)
    if isinstance(index, CombinedIndex):
        index.compare_all_up_to(0)
    index.add([1, 2], [1, 2], [descriptor] * 2)
    Ranges({1: cells_of([0], [0])}).apply(index.search([descriptor], k=1), Position(0, 0), k=1)
    index.remove([1])
