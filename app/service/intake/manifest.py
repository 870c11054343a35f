"""A table that names a species and other details for each picture, in plain or Darwin Core columns."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import unquote

from app.core.errors import InputError
from app.core.names import clean_text, parse_name
from app.core.tables import Table, is_missing, open_table
from app.service.intake.files import File, Problem
from app.service.intake.listing import Labelled, Listing, Taxon

MANIFEST_STEM = "manifest"
SPECIES_LIST = "species-without-pictures.csv"
MAX_TEXT_LENGTH = 500

# Each column, and the other names that it goes by, in order of preference.
TAXON_COLUMNS = {
    "scientific_name": ("species", "taxon", "species name", "latin name", "taxon name", "label", "name"),
    "authorship": ("scientificNameAuthorship", "authority"),
    "family": (),
    "common_names": ("common name", "vernacularName", "vernacular names"),
    "gbif_key": ("taxonKey", "speciesKey", "gbif taxon key"),
    "synonyms": (),
}
PICTURE_COLUMNS = {
    "file": (
        *("filename", "file path", "path", "image", "image file", "image path", "image name", "picture"),
        *("photo", "files", "images", "associatedMedia", "accessURI", "image url", "identifier"),
    ),
    "specimen": ("specimen id", "catalogNumber", "barcode", "accession", "accession number", "occurrenceID"),
    "side": ("leaf side",),
    "kind": ("capture", "capture kind"),
    "author": ("photographer", "creator", "credit", "rightsHolder", "recordedBy"),
    "licence": ("license", "rights"),
    "latitude": ("decimalLatitude", "lat"),
    "longitude": ("decimalLongitude", "lon", "long", "lng"),
}
_NAME_PARTS = {
    "genus": (),
    "specificEpithet": ("epithet",),
    "taxonRank": ("rank",),
    "infraspecificEpithet": (),
}
_COLUMNS = TAXON_COLUMNS | PICTURE_COLUMNS | _NAME_PARTS

_SIDES = dict.fromkeys(("upper", "adaxial", "top", "front", "upperside"), "upper") | dict.fromkeys(
    ("lower", "abaxial", "bottom", "back", "underside"), "lower"
)
_KINDS = dict.fromkeys(("scan", "scanned", "scanner"), "scan") | dict.fromkeys(
    ("photo", "photograph", "camera"), "photo"
)


def read_manifest(manifest: File, files: Sequence[File], listing: Listing) -> None:
    """Add the manifest's rows to the listing. A bad row becomes a problem; a bad table raises InputError."""
    finder = _Finder(manifest, files)
    taxon_of = lru_cache(maxsize=None)(_taxon)
    with manifest.open() as stream, open_table(stream, name=manifest.name, aliases=_COLUMNS) as table:
        _check_columns(table)
        used = {table.index(column) for column in _COLUMNS}
        if unused := [name for index, name in enumerate(table.header) if name and index not in used]:
            listing.notes.append(f"Columns not used: {', '.join(unused[:12])}{' …' * (len(unused) > 12)}")
        for line, cells in table.rows(*_COLUMNS):
            row = {
                column: "" if is_missing(cell) else cell for column, cell in zip(_COLUMNS, cells, strict=True)
            }
            where = f"{manifest.name}, line {line}"
            try:
                found = (
                    finder.named(row["file"]) if table.has("file") else finder.of_specimen(row["specimen"])
                )
                taxon = taxon_of(_full_name(row), *(row[column] for column in list(TAXON_COLUMNS)[1:]))
                listing.pictures += _labelled(found, taxon, row, table, line)
            except InputError as error:
                listing.problems.append(Problem(where, str(error).removeprefix(f"{where}: ")))
    if unlisted := finder.unlisted():
        listing.notes.append(
            f"Pictures that no row names are left out: {len(unlisted)}, such as {unlisted[0]}"
        )


def read_species_list(file: File, listing: Listing) -> None:
    with (
        file.open() as stream,
        open_table(stream, name=file.name, aliases=TAXON_COLUMNS, required=["scientific_name"]) as table,
    ):
        listing.bare_taxa += [_taxon(*cells) for _, cells in table.rows(*TAXON_COLUMNS)]


def join_list(items: Sequence[str]) -> str:
    """Several values in one cell, as Darwin Core writes them. A separator inside a value is escaped."""
    return " | ".join(re.sub(r"[|;\\]", r"\\\g<0>", item) for item in items)


def _split_list(cell: str) -> tuple[str, ...]:
    items = (re.sub(r"\\([|;\\])", r"\1", item) for item in re.findall(r"(?:\\[|;\\]|[^|;])+", cell))
    return tuple(dict.fromkeys(filter(None, map(_text, items))))


def _check_columns(table: Table) -> None:
    seen = f"Its columns seem to be: {', '.join(name[:30] for name in table.header[:12])}."
    if not (table.has("scientific_name") or table.has("genus")):
        raise InputError(f"{table.name} has no column named 'species' or 'scientificName'. {seen}")
    if not (table.has("file") or table.has("specimen")):
        raise InputError(f"{table.name} has no column named 'file' or 'associatedMedia'. {seen}")


def _full_name(row: Mapping[str, str]) -> str:
    """Where the genus has a column of its own, `species` often holds the epithet alone."""
    name, genus = row["scientific_name"], row["genus"]
    if name and not (genus and name[0].islower() and not name.lower().startswith(genus.lower())):
        return name
    below = row["infraspecificEpithet"]
    rank = row["taxonRank"] if below else ""
    return " ".join(filter(None, (genus, name or row["specificEpithet"], rank, below)))


def _taxon(text: str, authorship: str, family: str, common_names: str, gbif_key: str, synonyms: str) -> Taxon:
    name = parse_name(text)
    key = re.fullmatch(r"(?:https?://\S+/)?([0-9]{1,10})(?:[.,]0+)?", gbif_key)
    if gbif_key and not (key and 0 < int(key[1]) < 2**31):
        raise InputError(f"The GBIF key '{gbif_key[:40]}' is not a positive whole number.")
    return Taxon(
        name._replace(authorship=_text(authorship) or name.authorship),
        _text(family),
        _split_list(common_names),
        int(key[1]) if key else None,
        tuple(parse_name(synonym).scientific for synonym in _split_list(synonyms)),
    )


def _labelled(
    files: Sequence[File], taxon: Taxon, row: Mapping[str, str], table: Table, line: int
) -> list[Labelled]:
    return [
        Labelled(
            file,
            taxon,
            specimen=_text(row["specimen"]),
            side=_choice(row["side"], _SIDES, "side"),
            kind=_choice(row["kind"], _KINDS, "kind"),
            author=_text(row["author"]),
            licence=_text(row["licence"]),
            position=table.position(row["latitude"], row["longitude"], line),
        )
        for file in files
    ]


def _text(cell: str) -> str | None:
    if len(cell) > MAX_TEXT_LENGTH:
        raise InputError(f"'{cell[:40]}…' is longer than {MAX_TEXT_LENGTH} characters.")
    return clean_text(cell) or None


def _choice(cell: str, choices: Mapping[str, str], column: str) -> str | None:
    word = cell.lower().removesuffix(" side").removesuffix(" surface")
    if word in ("", "unknown"):
        return None
    if word not in choices:
        raise InputError(f"The {column} '{cell[:40]}' is not {' or '.join(dict.fromkeys(choices.values()))}.")
    return choices[word]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class _Finder:
    """Finds the picture that a cell names, at any depth, or says why it cannot. Nothing is downloaded."""

    def __init__(self, manifest: File, files: Sequence[File]) -> None:
        self._files = {file.name: file for file in files}
        self._prefix = manifest.name[: manifest.name.rfind("/") + 1]
        self._folder = manifest.path.parent if manifest.path else None
        self._named: set[str] = set()

    def named(self, cell: str) -> list[File]:
        if not cell:
            raise InputError("The row names no picture.")
        whole = self._exact(cell)
        names = [name.strip() for name in re.split(r"[|;]", cell) if name.strip()] or [cell]
        return self._taken([whole] if whole else [self._exact(name) or self._nearest(name) for name in names])

    def of_specimen(self, specimen: str) -> list[File]:
        """`K0012.jpg` and `K0012_lower.jpg` are pictures of the specimen K0012."""
        found = self._by_stem_start.get(_folded(specimen))
        if not found:
            raise InputError(f"No picture's name starts with the specimen id '{specimen[:80]}'.")
        return self._taken(found)

    def unlisted(self) -> list[str]:
        return [name for name, file in self._files.items() if name not in self._named and file.is_picture()]

    def _taken(self, files: list[File]) -> list[File]:
        self._named.update(file.name for file in files)
        return files

    def _exact(self, name: str) -> File | None:
        """A manifest on disk may point anywhere on that disk; one in a zip only at the zip's entries."""
        if file := self._files.get(self._prefix + name.replace("\\", "/").removeprefix("./")):
            return file
        if self._folder and os.path.isfile(path := self._folder / name):
            inside = os.path.relpath(path, self._folder).replace(os.sep, "/")
            return self._files.get(inside) or File(name, path.stat().st_size, path)
        return None

    def _nearest(self, name: str) -> File:
        """The file whose path ends like the given one, in any letter case and with or without a suffix."""
        path = unquote(re.split(r"[?#]", name)[0]) if re.match(r"(https?|file)://", name) else name
        parts = [part for part in _folded(path).replace("\\", "/").split("/") if part not in ("", ".")]
        candidates = self._by_name.get(parts[-1], []) if parts else []
        for depth in range(2, len(parts) + 1):
            closer = [file for file in candidates if _folded(file.name).split("/")[-depth:] == parts[-depth:]]
            if not closer:
                break
            candidates = closer
        if len(candidates) > 1:
            raise InputError(
                f"'{name}' may be {candidates[0].name} or {candidates[1].name}. Give its folder and suffix too."
            )
        if not candidates or _other_folder(parts, _folded(candidates[0].name).split("/"), self._folders):
            hint = " Pictures are not downloaded: save them beside the manifest." if "://" in name else ""
            raise InputError(f"No picture named '{name[:200]}' was found.{hint}")
        return candidates[0]

    @cached_property
    def _folders(self) -> set[str]:
        return {part for name in self._files for part in _folded(name).split("/")[:-1]}

    @cached_property
    def _by_name(self) -> dict[str, list[File]]:
        index = defaultdict(list)
        for file, stem in self._stems():
            for key in {stem, stem + file.suffix}:
                index[key].append(file)
        return index

    @cached_property
    def _by_stem_start(self) -> dict[str, list[File]]:
        index = defaultdict(list)
        for file, stem in self._stems():
            for end in re.finditer(r"[_ ]|-(?=\D)|$", stem):
                index[stem[: end.start()]].append(file)
        return index

    def _stems(self) -> Iterator[tuple[File, str]]:
        return ((file, _folded(Path(file.name).stem)) for file in self._files.values() if file.is_picture())


def _other_folder(wanted: Sequence[str], found: Sequence[str], folders: set[str]) -> bool:
    """`oak/1.jpg` is missing, not `ash/1.jpg`, if a folder `oak` exists. A path from another computer is fine."""
    return len(wanted) > 1 and wanted[-2] in folders and wanted[-2] not in found[:-1]
