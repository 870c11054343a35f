"""`leafid.Library`: a library of references, used without a server."""

import logging
import threading
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import ExitStack
from numbers import Real
from pathlib import Path
from typing import Literal, Self, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal
from pydantic import SecretStr

from leafid.core.errors import InputError
from leafid.core.records import GbifKey, Reference
from leafid.core.settings import Settings, load_settings
from leafid.core.types import Method, MethodName
from leafid.python_api.images import ImageSource, PathName, file_bytes, listed, path_of
from leafid.service.access import public_links
from leafid.service.fields import IdentifyOptions, NewReferenceFields, checked
from leafid.service.identify.answers import Answer
from leafid.service.identify.photos import identify
from leafid.service.intake.importer import import_listing
from leafid.service.intake.report import ImportReport
from leafid.service.intake.sources import open_labelled
from leafid.service.library.curation import add_reference, resolve
from leafid.service.library.redescribe import describe_all
from leafid.service.runtime import Service
from leafid.service.workers.pool import open_pool
from leafid.store.schema import open_database

Crop = tuple[float, float, float, float]

T = TypeVar("T")
log = logging.getLogger(__name__)


class _LocalService(Service):
    async def require_described(self, method: Method | None = None, *, for_foliage: bool = False) -> None:
        """No thread describes the library meanwhile, so the caller does."""
        await self.compute(describe_all, self.mirror, self.pool, for_foliage=for_foliage)


class Library:
    """A folder or a database URL; by default the library of the `leafid` command.

    Nothing is created before the first picture is added. A server may use the same library meanwhile.
    `method` and `workers` stand in for the settings of those names; only imports start workers.
    """

    def __init__(
        self,
        location: PathName | None = None,
        *,
        method: MethodName | None = None,
        workers: int | None = None,
    ) -> None:
        self._settings = _located(load_settings(method=method, workers=workers), location)
        self._resources = ExitStack()
        self._running: tuple[Service, BlockingPortal] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the index, the model and the connections. Everything that was added is stored already."""
        with self._lock:
            self._running = None
            self._resources.close()

    def import_from(
        self,
        path: PathName,
        *,
        pictures: PathName | None = None,
        species_level: int | None = None,
        update: bool = False,
    ) -> ImportReport:
        """Add `<Species>/<picture>` folders, a zip or a manifest, as `leafid import` does.

        Files that cannot be used are in the report's `problems`. If that is all of them, it raises.
        """
        source = open_labelled(
            Path(path).expanduser(), pictures=path_of(pictures), species_level=species_level
        )
        with source as listing:
            report = ImportReport()
            import_listing(self._settings, listing, report, update=update)
        _warn(report.notices)
        if report.problems:
            where, why = report.problems[0]
            text = f"Could not use {len(report.problems)} of the files in {path}. The first is {where}: {why}"
            if report.failed:
                raise InputError(text)
            log.warning("%s", text)
        return report

    def add(
        self,
        image: ImageSource,
        species: str,
        *,
        authorship: str | None = None,
        family: str | None = None,
        common_names: str | Sequence[str] = (),
        gbif_key: GbifKey | None = None,
        specimen_id: str | None = None,
        side: Literal["upper", "lower"] | None = None,
        capture: Literal["scan", "photo"] | None = None,
        author: str | None = None,
        licence: str | None = None,
        latitude: float | None = None,
        longitude: float | None = None,
        note: str | None = None,
    ) -> Reference:
        """Add one reference, as `POST /admin/references` does. Adding it again returns its record."""
        fields = checked(
            NewReferenceFields,
            species=species,
            authorship=authorship,
            family=family,
            common_names=listed(common_names),
            gbif_key=gbif_key,
            specimen_id=specimen_id,
            side=side,
            capture=capture,
            author=author,
            licence=licence,
            latitude=latitude,
            longitude=longitude,
            note=note,
        )
        data, path = file_bytes(image), path_of(image)
        taxon, details = fields.taxon(), fields.details(path.name if path else None)

        async def file(service: Service) -> Reference:
            found = await resolve(service, taxon)
            reference, _ = await add_reference(service, data, found.taxon, details)
            _warn(found.notices)
            return reference

        return self._run(file, write=True)

    def identify(
        self,
        images: ImageSource | Iterable[ImageSource],
        *,
        k: int = 5,
        method: MethodName | None = None,
        shape_weight: float | None = None,
        latitude: float | None = None,
        longitude: float | None = None,
        crop: Crop | Sequence[Crop | None] | None = None,
        species: str | Iterable[str] = (),
        genus: str | Iterable[str] = (),
        family: str | Iterable[str] = (),
        outline: bool = False,
        similarities: bool = False,
    ) -> Answer:
        """Rank the species for one photo, or up to five of one plant, as `POST /identify` does."""
        options = checked(
            IdentifyOptions,
            k=k,
            method=method,
            shape_weight=shape_weight,
            latitude=latitude,
            longitude=longitude,
            crop=_crop_fields(crop),
            species=listed(species),
            genus=listed(genus),
            family=listed(family),
            outline=outline,
            similarities=similarities,
        )
        query, photos = options.query(), [file_bytes(image) for image in listed(images)]
        links = public_links(self._settings)
        return self._run(lambda service: identify(service, photos, query, links), write=False)

    def _run(self, use_case: Callable[[Service], Awaitable[T]], *, write: bool) -> T:
        """On an event loop of its own, since a notebook's is running already."""
        with self._lock:
            service, portal = self._running = self._running or self._open(write=write)
            service.mirror.refresh()
        return portal.call(use_case, service)

    def _open(self, *, write: bool) -> tuple[Service, BlockingPortal]:
        with ExitStack() as stack:
            database = stack.enter_context(open_database(self._settings, write=write))
            pool = stack.enter_context(open_pool(self._settings, jobs=1))
            service = _LocalService(self._settings, database, pool)
            stack.callback(service.stop)
            portal = stack.enter_context(start_blocking_portal())
            self._resources = stack.pop_all()
        return service, portal


def _warn(notices: Iterable[str]) -> None:
    for notice in notices:
        log.warning("%s", notice)


def _located(settings: Settings, location: PathName | None) -> Settings:
    if location is None:
        return settings
    if isinstance(location, str) and "://" in location:
        return settings.model_copy(update={"database_url": SecretStr(location)})
    folder = Path(location).expanduser().absolute()
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the library's folder, or a database URL.")
    return settings.model_copy(update={"data_dir": folder, "database_url": None})


def _crop_fields(crop: Crop | Sequence[Crop | None] | None) -> list[str]:
    """One box, or one for each photo, as a form has them."""
    boxes = [] if crop is None else listed(crop)
    if any(isinstance(box, Real) for box in boxes):
        boxes = [boxes]
    return ["" if box is None else ",".join(map(str, listed(box))) for box in boxes]
