"""The library as a zip of `<Species>/<picture>` originals with a manifest, which `import` reads back."""

import io
import re
import time
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from sqlalchemy import Connection

from leafid.core.errors import InputError
from leafid.core.outputs import whole_file
from leafid.core.progress import Advance, Progress
from leafid.core.records import Garden, Reference, Species, Visibility, texts_of
from leafid.core.settings import Settings
from leafid.service.intake.columns import PICTURE_COLUMNS, TAXON_COLUMNS, join_list
from leafid.service.intake.files import is_litter, picture_suffix
from leafid.service.intake.manifest import GARDEN_TABLE, MANIFEST_STEM, SPECIES_LIST
from leafid.service.library.describing import picture_hash
from leafid.store import garden, references, species
from leafid.store.schema import open_database
from leafid.tables.writing import write_csv

MAX_NAME_BYTES = 100
_DEVICE = re.compile(r"(?:CON|PRN|AUX|NUL|(?:COM|LPT)[0-9¹²³]) *(?:\..*)?", re.IGNORECASE)
"""Names that Windows keeps for devices, with any suffix."""


def export_library(settings: Settings, target: Path, *, replace: bool, progress: Progress) -> tuple[int, int]:
    """Write one moment of the library, a picture at a time, and return the numbers of pictures and species.

    The file appears only when it is complete, and only its owner can read it: it holds positions.
    """
    if target.suffix.lower() != ".zip" or target.is_dir():
        raise InputError(f"Give the name of a zip file, such as library.zip, instead of {target}.")
    if target.exists() and not replace:
        raise InputError(f"{target} exists. Choose another name, or replace it with --force.")
    with open_database(settings, write=False) as database, database.read() as connection:
        total = references.count_active(connection)
        known = {one.id: one for one in species.list_species(connection)}
        with (
            whole_file(target, private=True) as draft,
            progress(total, "picture") as advance,
            zipfile.ZipFile(draft, "w") as archive,
        ):
            _write(archive, connection, known, advance)
    return total, len(known)


def _write(
    archive: zipfile.ZipFile, connection: Connection, known: dict[int, Species], advance: Advance
) -> None:
    names = []
    without_pictures = dict(known)
    for reference in references.stream(connection):
        data = references.original(connection, reference.id)
        stem = _portable(PureWindowsPath(reference.details.filename or "leaf").stem)
        names.append(f"{_portable(reference.species)}/{stem}-{reference.id}{picture_suffix(data) or ''}")
        archive.writestr(_entry(names[-1], compress=names[-1].endswith((".tif", ".bmp"))), data)
        without_pictures.pop(reference.species_id, None)
        advance(1)
    rows = (
        [name, *_taxon_cells(known[reference.species_id]), *_detail_cells(connection, reference)]
        for name, reference in zip(names, references.stream(connection), strict=True)
    )
    file_column, *detail_columns = PICTURE_COLUMNS
    _write_table(archive, f"{MANIFEST_STEM}.csv", [file_column, *TAXON_COLUMNS, *detail_columns], rows)
    if without_pictures:
        _write_table(archive, SPECIES_LIST, list(TAXON_COLUMNS), map(_taxon_cells, without_pictures.values()))
    if (own := garden.get(connection)) != Garden():
        _write_table(archive, GARDEN_TABLE, list(vars(own)), [vars(own).values()])


def _taxon_cells(one: Species) -> list[object]:
    common_names, synonyms = join_list(one.common_names), join_list(list(one.synonyms.values()))
    return [
        one.name,
        one.authorship,
        one.family,
        common_names,
        one.gbif_key,
        synonyms,
        *texts_of(one).values(),
    ]


def _detail_cells(connection: Connection, reference: Reference) -> list[object]:
    """A position that a curator took away must not come back from the picture's EXIF."""
    values = {**vars(reference.details), "exif_position": "ignore", "imported_as": reference.details.filename}
    if reference.details.visibility is Visibility.PUBLISHED:
        values["cutout_sha256"] = picture_hash(references.picture(connection, reference.id, "cutout"))
    return [values.get(column) for column in PICTURE_COLUMNS if column != "file"]


def _write_table(
    archive: zipfile.ZipFile, name: str, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    with io.TextIOWrapper(archive.open(_entry(name, compress=True), "w"), "utf-8", newline="") as text:
        write_csv(text, header, rows)


def _entry(name: str, *, compress: bool) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name, time.localtime()[:6])
    entry.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    entry.external_attr = 0o100644 << 16
    return entry


def _portable(text: str) -> str:
    """A name that every file system takes, that stays in its folder, and that `import` does not skip."""
    name = re.sub(r"[^\w ×.'()-]", "_", text).encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(" .-'")
    return f"_{name}_" if not name or is_litter(name) or _DEVICE.fullmatch(name) else name
