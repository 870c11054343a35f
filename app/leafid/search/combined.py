"""The default search. Picked leaves are compared as cut-outs. With foliage, whole pictures count too."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafid.core.arrays import Floats, Ints
from leafid.core.descriptors import PICTURE_BYTES, Combined
from leafid.core.types import View
from leafid.search.confidence import WEIGHED, Basis, Calibration, Evidence, shipped_calibrations
from leafid.search.cutouts import CROWDING, CutoutSearch
from leafid.search.pictures import PictureSearch, picture_vectors
from leafid.search.projection import DESCRIPTORS, Projection, shipped_projection
from leafid.search.ranking import Ranking, best_first
from leafid.search.rows import as_matrix, split_empty
from leafid.search.vectors import VectorTable

CUTOUT_WEIGHT = {True: 3.0, False: 1.0}
"""Of a photo's cut-out against its picture, by whether it is a clear leaf."""
BATCH = 1024


class CombinedIndex:
    """An `Index` of `combined` descriptors."""

    def __init__(
        self, projection: Projection | None = None, calibrations: Mapping[Basis, Calibration] | None = None
    ) -> None:
        self._projection = projection or shipped_projection()
        self._calibrations = calibrations or shipped_calibrations()
        self._slot_of: dict[int, int] = {}
        self._species_ids = np.empty(0, np.int64)
        self.cutouts = VectorTable(self._projection.length, self._slot_of, crowding=CROWDING)
        self.pictures = {view: VectorTable(PICTURE_BYTES, self._slot_of) for view in View}

    def __len__(self) -> int:
        return len(self.cutouts) + len(self.pictures[View.FOLIAGE])

    @property
    def needs_pictures(self) -> bool:
        species = len(self._species_ids)
        return bool(np.any(self.pictures[View.FOLIAGE].counts(species)[self.cutouts.counts(species) == 0]))

    def add(
        self, reference_ids: Sequence[int], species_ids: Sequence[int], descriptors: Sequence[bytes]
    ) -> None:
        for start in range(0, len(descriptors), BATCH):
            part = slice(start, start + BATCH)
            unpacked = [Combined.unpack(each) for each in descriptors[part]]
            self._replace(
                self.cutouts, reference_ids[part], species_ids[part], [each.cutout for each in unpacked]
            )
            for view, table in self.pictures.items():
                own = [each.picture if each.view is view else b"" for each in unpacked]
                self._replace(table, reference_ids[part], species_ids[part], own)
            self.publish_species()

    def publish_species(self) -> None:
        """Let searches see the species that were added to the tables."""
        if len(self._species_ids) < len(self._slot_of):
            self._species_ids = np.fromiter(self._slot_of, np.int64)

    def remove(self, reference_ids: Iterable[int]) -> None:
        reference_ids = list(reference_ids)
        for table in (self.cutouts, *self.pictures.values()):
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
            by_cutout = CutoutSearch(self.cutouts, self._projection(as_matrix(leaves)), allowed, k, exclude)
            has_foliage = self.pictures[View.FOLIAGE].counts(len(allowed)) * allowed > 0
            suffices = all(photo.clear for photo in photos) and by_cutout.scan.present[has_foliage].all()
            if suffices or not any(photo.picture for photo in photos):
                return _cutout_evidence(by_cutout, species_ids, k, len(photos))
        by_picture = [
            PictureSearch(self.pictures, view, own, allowed, k, exclude)
            for view in View
            if (own := [photo.picture for photo in photos if photo.picture and photo.view is view])
        ]
        return _joint_evidence(by_picture, by_cutout, photos, species_ids, k)

    def _replace(
        self,
        table: VectorTable,
        reference_ids: Sequence[int],
        species_ids: Sequence[int],
        parts: Sequence[bytes],
    ) -> None:
        """A reference whose part is empty leaves the table."""
        empty, (reference_ids, species_ids, parts) = split_empty(reference_ids, species_ids, parts)
        table.remove(empty)
        if parts:
            vectors = self._projection(as_matrix(parts)) if table is self.cutouts else picture_vectors(parts)
            table.add(reference_ids, species_ids, vectors)


def _leaders(strengths: Floats, k: int) -> Ints:
    compared = np.flatnonzero(np.isfinite(strengths))
    return compared[best_first(strengths[compared])[: max(k, WEIGHED)]]


def _cutout_evidence(search: CutoutSearch, species_ids: Ints, k: int, photos: int) -> Evidence:
    scan, order = search.scan, _leaders(search.strengths, k)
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
        reference_ids=scan.snapshot.reference_ids[scan.best_rows[order]],
        strengths=search.strengths[order],
        details=np.column_stack(details),
        counts=scan.counts[order],
        similarities={
            "combined": scan.nearest[order].clip(-1, 1),
            **dict(zip(DESCRIPTORS, signatures.T, strict=False)),
        },
        species=int(np.count_nonzero(scan.present)),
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
    columns = [search.strengths for search in by_picture]
    weights: list[float] = [search.photos for search in by_picture]
    present, counts = main.present, main.counts
    cutout_share = 0.0
    if by_cutout and by_cutout.scan.counts.any():
        columns.append(_with_foliage(by_cutout.strengths, main))
        weights.append(sum(CUTOUT_WEIGHT[photo.clear] for photo in photos if photo.cutout))
        present, counts = present | by_cutout.scan.present, np.maximum(counts, by_cutout.scan.counts)
        cutout_share = weights[-1] / sum(weights)
    guide = _filled_in(main.strengths, columns[-1])
    strengths = np.average([_filled_in(each, guide) for each in columns], axis=0, weights=weights)
    order = _leaders(strengths.astype(np.float32), k)

    scans = [main.scan_of(slot) if main.counts[slot] or not by_cutout else by_cutout.scan for slot in order]
    references = [
        scan.snapshot.reference_ids[scan.best_rows[slot]] for scan, slot in zip(scans, order, strict=True)
    ]
    nearest = np.array([scan.nearest[slot] for scan, slot in zip(scans, order, strict=True)], np.float32)
    of_query = np.tile([cutout_share, main.view is View.FOLIAGE], (len(order), 1))
    return Evidence(
        basis=Basis.PICTURES,
        species_ids=species_ids[order],
        reference_ids=np.array(references, np.int64),
        strengths=strengths[order].astype(np.float32),
        details=np.column_stack([main.cosines(order), of_query]),
        counts=counts[order],
        similarities={"combined": nearest.clip(-1, 1)},
        species=int(np.count_nonzero(present)),
        photos=len(photos),
        agreement=main.agreement,
    )


def _with_foliage(strengths: Floats, by_picture: PictureSearch) -> Floats:
    """A species that is most like the photo by its foliage is not held back by a stray cut-out."""
    without = np.where(by_picture.by_foliage, -np.inf, strengths).astype(np.float32)
    return np.maximum(strengths, _filled_in(without, by_picture.strengths))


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
