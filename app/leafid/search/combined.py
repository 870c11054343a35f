"""The default search. Picked leaves are compared as cut-outs. With foliage, whole pictures count too."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Bytes, Floats, Ints
from leafid.core.descriptors import CUTOUT_BYTES, PICTURE_BYTES, Combined
from leafid.core.types import View
from leafid.search.confidence import WEIGHED, Basis, Calibration, Evidence, shipped_calibrations
from leafid.search.cutouts import CROWDING, CutoutSearch, cutout_strengths
from leafid.search.means import Integers
from leafid.search.pictures import PictureSearch, picture_vectors
from leafid.search.projection import DESCRIPTORS, STORED, Projection, shipped_projection
from leafid.search.ranking import Ranking, leaders
from leafid.search.rows import as_matrix
from leafid.search.vectors import Scan, VectorTable

CUTOUT_WEIGHT = {True: 3.0, False: 1.0}
"""Of a photo's cut-out against its picture, by whether it is a clear leaf."""
CONTENDERS = 128
"""The leading species by estimate, which are then compared exactly: so many, or twice those asked for."""
BATCH_ROWS = 2048


class CombinedIndex:
    """An `Index` of `combined` descriptors."""

    def __init__(
        self, projection: Projection | None = None, calibrations: Mapping[Basis, Calibration] | None = None
    ) -> None:
        self._projection = projection or shipped_projection()
        self._calibrations = calibrations or shipped_calibrations()
        self._slot_of: dict[int, int] = {}
        self._species_ids = np.empty(0, np.int64)
        self.cutouts = VectorTable(self._projection.length, np.int16, self._slot_of, crowding=CROWDING)
        self.pictures = {view: VectorTable(PICTURE_BYTES, np.int8, self._slot_of) for view in View}
        self._tables = (self.cutouts, *self.pictures.values())

    def __len__(self) -> int:
        return len(self.cutouts) + len(self.pictures[View.FOLIAGE])

    @property
    def needs_pictures(self) -> bool:
        species = len(self._species_ids)
        return bool(np.any(self.pictures[View.FOLIAGE].counts(species)[self.cutouts.counts(species) == 0]))

    def compare_all_up_to(self, references: int) -> None:
        """Move the size from which searches use a shortlist. A lower one counts from the next addition."""
        for table in self._tables:
            table.exact_rows = references

    @contextmanager
    def loading(self, count: int) -> Iterator[None]:
        with ExitStack() as stack:
            for table in self._tables:
                stack.enter_context(table.loading(count))
            yield

    def add(
        self, reference_ids: Sequence[int], species_ids: Sequence[int], descriptors: Sequence[bytes]
    ) -> None:
        """Descriptors may also come in their short form, as `Projection.shortened` makes it."""
        for start in range(0, len(descriptors), BATCH_ROWS):
            by_length = defaultdict(list)
            for at in range(start, min(start + BATCH_ROWS, len(descriptors))):
                by_length[len(descriptors[at])].append(at)
            for places in by_length.values():
                self._add_alike(
                    [reference_ids[at] for at in places],
                    [species_ids[at] for at in places],
                    as_matrix([descriptors[at] for at in places]),
                )
            if len(self._species_ids) < len(self._slot_of):  # only now do searches see the new species
                self._species_ids = np.fromiter(self._slot_of, np.int64)

    def remove(self, reference_ids: Iterable[int]) -> None:
        reference_ids = list(reference_ids)
        for table in self._tables:
            table.remove(reference_ids)

    def search(
        self,
        queries: Sequence[bytes],
        *,
        k: int,
        shape_weight: float | None = None,
        exclude: Collection[int] = (),
        among: Collection[int] | None = None,
    ) -> Ranking:
        evidence = self.evidence([Combined.unpack(each) for each in queries], k, exclude, among)
        return self._calibrations[evidence.basis].rank(evidence, k)

    def evidence(
        self,
        photos: Sequence[Combined],
        k: int,
        exclude: Collection[int] = (),
        among: Collection[int] | None = None,
    ) -> Evidence:
        """At least the best `k` species for the photos of one plant, before calibration."""
        species_ids = self._species_ids
        allowed = np.ones(len(species_ids), bool) if among is None else np.isin(species_ids, list(among))
        by_cutout = None
        if leaves := [photo.cutout for photo in photos if photo.cutout]:
            by_cutout = CutoutSearch(self.cutouts, self._projection(as_matrix(leaves)), allowed, exclude)
            has_foliage = self.pictures[View.FOLIAGE].counts(len(allowed)) * allowed > 0
            suffices = all(photo.clear for photo in photos) and by_cutout.scan.present[has_foliage].all()
            if suffices or not any(photo.picture for photo in photos):
                return _cutout_evidence(by_cutout, species_ids, k, len(photos))
        by_picture = [
            PictureSearch(self.pictures, view, own, allowed, exclude)
            for view in View
            if (own := [photo.picture for photo in photos if photo.picture and photo.view is view])
        ]
        return _joint_evidence(by_picture, by_cutout, photos, species_ids, k)

    def _add_alike(self, reference_ids: list[int], species_ids: list[int], descriptors: Bytes) -> None:
        """Descriptors of one length, and so with the same parts. They leave the tables of other parts."""
        length = descriptors.shape[1]
        has_picture = length not in (0, CUTOUT_BYTES, self._projection.short_bytes)
        picture_bytes = PICTURE_BYTES + 1 if has_picture else 0  # with the byte for `clear`
        cutouts = descriptors[:, : length - picture_bytes]
        parts: dict[VectorTable, Integers] = {}
        if cutouts.shape[1] == CUTOUT_BYTES:
            parts[self.cutouts] = self._projection(cutouts)
        elif cutouts.size:
            parts[self.cutouts] = cutouts.copy().view(STORED).astype(np.int16, copy=False)
        if has_picture:
            table = self.pictures[View.LEAF if cutouts.size else View.FOLIAGE]
            parts[table] = picture_vectors(descriptors[:, cutouts.shape[1] : -1])
        for table in self._tables:
            if table in parts:
                table.add(reference_ids, species_ids, parts[table])
            else:
                table.remove(reference_ids)


def _settled_leaders(scans: Sequence[Scan], strengths: Callable[[], Floats], k: int) -> tuple[Ints, Floats]:
    """The slots of at least the best `k` species, the best first, and their strengths."""
    count, known = max(k, WEIGHED), strengths()
    contenders = leaders(known, max(2 * count, CONTENDERS))
    if not all(scan.exact for scan in scans):
        for scan in scans:
            scan.settle(contenders)
        known = strengths()
    order = contenders[leaders(known[contenders], count)]
    return order, known[order]


def _cutout_evidence(search: CutoutSearch, species_ids: Ints, k: int, photos: int) -> Evidence:
    scan = search.scan
    order, likeness = _settled_leaders([scan], search.likeness, k)
    signatures = search.signature_cosines(order)
    details: list[NDArray[Any]] = [
        scan.to_means[order],
        scan.nearest[order],
        search.votes[order],
        scan.tightness(order),
        signatures,
    ]
    return Evidence(
        basis=Basis.CUTOUTS,
        species_ids=species_ids[order],
        reference_ids=scan.best_references(order),
        strengths=cutout_strengths(likeness),
        details=np.column_stack(details),
        counts=scan.counts[order],
        similarities={
            "combined": scan.nearest[order].clip(-1, 1),
            **dict(zip(DESCRIPTORS, signatures.T, strict=False)),
        },
        searched_ids=species_ids[scan.present],
        photos=photos,
        agreement=search.agreement,
    )


def _joint_evidence(
    by_picture: Sequence[PictureSearch],
    by_cutout: CutoutSearch | None,
    photos: Sequence[Combined],
    species_ids: Ints,
    k: int,
) -> Evidence:
    """A weighted mean of the searches. A species that one cannot see keeps its place in the others."""
    main = max(by_picture, key=lambda search: search.photos)
    weights: list[float] = [search.photos for search in by_picture]
    scans = [scan for search in by_picture for scan in search.scans.values()]
    present, cutout_share = main.present, 0.0
    if by_cutout and not by_cutout.scan.counts.any():
        by_cutout = None
    if by_cutout:
        weights.append(sum(CUTOUT_WEIGHT[photo.clear] for photo in photos if photo.cutout))
        scans.append(by_cutout.scan)
        present, cutout_share = present | by_cutout.scan.present, weights[-1] / sum(weights)

    def joint_strengths() -> Floats:
        columns = [search.strengths() for search in by_picture]
        guide = columns[by_picture.index(main)]
        if by_cutout:
            of_cutouts = cutout_strengths(by_cutout.likeness())
            columns.append(_with_foliage(of_cutouts, guide, main.by_foliage()))
        if len(columns) == 1:
            return guide
        guide = _filled_in(guide, columns[-1])
        shares = np.array(weights, np.float32) / sum(weights)
        return np.average([_filled_in(each, guide) for each in columns], axis=0, weights=shares)

    order, strengths = _settled_leaders(scans, joint_strengths, k)
    counts, sources = main.counts(order), main.best_scans(order)
    to_means = _at(sources, order, lambda scan: scan.to_means)
    nearest = _at(sources, order, lambda scan: scan.nearest)
    if by_cutout:
        sources = [scan if count else by_cutout.scan for scan, count in zip(sources, counts, strict=True)]
        counts = np.maximum(counts, by_cutout.scan.counts[order])
    references = [scan.best_references(slot) for scan, slot in zip(sources, order, strict=True)]
    of_query = np.tile([cutout_share, main.view is View.FOLIAGE], (len(order), 1))
    return Evidence(
        basis=Basis.PICTURES,
        species_ids=species_ids[order],
        reference_ids=np.array(references, np.int64),
        strengths=strengths,
        details=np.column_stack([to_means, nearest.clip(0), of_query]),
        counts=counts,
        similarities={"combined": _at(sources, order, lambda scan: scan.nearest).clip(-1, 1)},
        searched_ids=species_ids[present],
        photos=len(photos),
        agreement=main.agreement,
    )


def _at(scans: Sequence[Scan], slots: Ints, values: Callable[[Scan], Floats]) -> Floats:
    """Each slot's value in its own scan."""
    return np.array([values(scan)[slot] for scan, slot in zip(scans, slots, strict=True)], np.float32)


def _with_foliage(strengths: Floats, by_picture: Floats, by_foliage: NDArray[np.bool_]) -> Floats:
    """A species that is most like the photo by its foliage is not held back by a stray cut-out."""
    without = np.where(by_foliage, -np.inf, strengths).astype(np.float32)
    return np.maximum(strengths, _filled_in(without, by_picture))


def _filled_in(strengths: Floats, guide: Floats) -> Floats:
    """Where only the guide has a value, the strength at the same rank among the species that have both."""
    known: NDArray[np.bool_] = np.isfinite(strengths)
    both, wanted = known & np.isfinite(guide), ~known & np.isfinite(guide)
    if not wanted.any():
        return strengths
    filled = strengths.copy()
    filled[wanted] = (
        np.interp(guide[wanted], np.sort(guide[both]), np.sort(strengths[both]))
        if both.any()
        else guide[wanted]
    )
    return filled
