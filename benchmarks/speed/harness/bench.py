"""What the parts of the speed benchmark share. Each thing is made when a part first asks for it."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from benchmarks.speed.harness import pictures
from benchmarks.speed.harness.pictures import Sample
from leafid.core.errors import LeafidError
from leafid.core.records import Details, NewReference, Taxon
from leafid.core.settings import Settings
from leafid.names.scientific import parse_name
from leafid.service.library.describing import describe_reference, new_reference, picture_hash
from leafid.service.workers.batch import run_batch
from leafid.service.workers.pool import EMBEDDER, open_pool
from leafid.store import adding
from leafid.store.schema import open_database


@dataclass
class Bench:
    folders: list[Path]
    outdoors: Path | None
    earlier: str | None
    baselines: str | None
    database_url: str | None
    photos: int
    references: int
    scratch: Path

    def __post_init__(self) -> None:
        *_, spare, main = sorted(os.sched_getaffinity(0))
        self.one_core, self.client_core, self.two_cores = {main}, {spare}, {main, spare}

    def settings(self, name: str, database_url: str | None = None) -> Settings:
        """A library of its own, whatever the caller's environment names."""
        return Settings(data_dir=self.scratch / name, database_url=database_url, method="combined", workers=2)

    @cached_property
    def samples(self) -> list[Sample]:
        return pictures.spread(self.folders, self.photos, offset=0.5)

    def files(self, make, *args, count: int | None = None, **options) -> list[bytes]:
        """`make` is one of the functions in `pictures`."""
        with ThreadPoolExecutor(2) as threads:
            return list(threads.map(lambda one: make(one, *args, **options), self.samples[:count]))

    @cached_property
    def large(self) -> list[bytes]:
        return self.files(pictures.jpeg, pictures.TWELVE_MP, at_least=3e6)

    @cached_property
    def small(self) -> list[bytes]:
        return self.files(pictures.jpeg, pictures.SMALL)

    @cached_property
    def heic(self) -> list[bytes]:
        return self.files(pictures.heic, pictures.TWELVE_MP, count=4)

    def written(self, name: str, photos: list[bytes]) -> list[Path]:
        (folder := self.scratch / name).mkdir()
        paths = [folder / f"{number}.jpg" for number in range(len(photos))]
        for path, photo in zip(paths, photos, strict=True):
            path.write_bytes(photo)
        return paths

    @cached_property
    def real(self) -> list[NewReference]:
        """Pictures as they are in the folders, described."""
        return list(self._described(pictures.spread(self.folders, self.references)))

    @cached_property
    def real_outdoors(self) -> list[NewReference]:
        """As `real`, from the photos of foliage; none without them."""
        return list(self._described(pictures.spread([self.outdoors], self.photos))) if self.outdoors else []

    @cached_property
    def library(self) -> Settings:
        with open_database(settings := self.settings("real"), write=True) as database:
            adding.add(database, self.real)
        return settings

    def _described(self, samples: list[Sample]) -> Iterator[NewReference]:
        settings = self.settings("real")
        files = {one.path.read_bytes(): one for one in samples}
        job = partial(describe_reference, methods=settings.methods, embedder=EMBEDDER)
        with open_pool(settings) as pool:
            for data, found in run_batch(pool, files, lambda data: partial(job, data)):
                if not isinstance(found, LeafidError):
                    taxon = Taxon(parse_name(files[data].species))
                    yield new_reference(data, picture_hash(data), found, taxon, Details())
