"""Labelled pictures from `<Species>/<picture>` folders, a zip, or a manifest."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise, takewhile
from pathlib import Path

from leafid.core.errors import InputError
from leafid.core.records import Details, Taxon
from leafid.names.scientific import looks_binomial, parse_name
from leafid.service.intake.files import File, Rejection, folder_files, open_zip, zip_files
from leafid.service.intake.listing import Labelled, Listing
from leafid.service.intake.manifest import (
    MANIFEST_STEM,
    SPECIES_LIST,
    is_manifest,
    read_manifest,
    read_species_list,
)
from leafid.tables.reading import TABLE_SUFFIXES

# Folders that sort species rather than name one: splits of a data set, years, families.
_GROUPING = re.compile(
    r"(.*[\W_])?(train(ing)?|test(ing)?|val(id(ation)?)?|data(set)?|images?|photos?|pictures?|scans?|leaves"
    r"|collection|library|herbarium|arboretum)|(19|20)\d\d|[a-z]+aceae",
    re.IGNORECASE,
)


@contextmanager
def open_labelled(path: Path, *, pictures: Path | None = None) -> Iterator[Listing]:
    """List a source; its files can be read until the block ends. No picture is decoded.

    `pictures` is the folder or zip with a manifest's pictures, by default the manifest's own folder.
    """
    for given in (path, pictures):
        if given and not given.exists():
            raise InputError(f"{given} does not exist.")
    listing = Listing()
    with ExitStack() as stack:

        def files_in(place: Path) -> list[File]:
            if place.is_dir():
                return list(folder_files(place, listing.problems))
            return list(zip_files(stack.enter_context(open_zip(place)), listing.problems))

        named = File(path.name, path.stat().st_size, path)
        if path.is_file() and named.suffix in TABLE_SUFFIXES:
            _from_manifest(named, files_in(pictures or path.parent), listing)
        elif pictures:
            raise InputError(f"A separate place for pictures goes with a manifest, and {path} is not one.")
        elif path.is_file() and named.is_picture():
            raise InputError(f"{path} is a single picture. Put it in a folder named after its species.")
        else:
            _from_tree(files_in(path), path.resolve().name.removesuffix(".zip"), listing)
        if not (listing.pictures or listing.problems or listing.bare_taxa):
            raise InputError(
                f"{path} has no labelled pictures. Give <Species>/<picture> folders, a zip of them, "
                "or a CSV or xlsx manifest with the columns 'file' and 'species'."
            )
        yield listing


def _from_tree(files: list[File], own_name: str, listing: Listing) -> None:
    wrappers = _shared_depth({file.name.rpartition("/")[0] for file in files})
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES and file.name.count("/") == wrappers]
    manifests = [
        one for one in tables if Path(one.name).stem.lower() == MANIFEST_STEM and one.suffix != ".txt"
    ]
    folders = {file.name.rpartition("/")[0] for file in files}
    if not (manifests or any(_latin_folder(folder.split("/")) for folder in folders)):
        manifests = [table for table in tables if is_manifest(table)]
    if len(manifests) > 1:
        raise InputError(f"Both {manifests[0].name} and {manifests[1].name} could be the manifest. Keep one.")
    if manifests:
        listing.notes.append(f"Species and other details come from {manifests[0].name}.")
        return _from_manifest(manifests[0], files, listing)
    pictures = []
    for file in files:
        if file.is_picture():
            pictures.append(file)
        elif file not in tables:
            listing.problems.append(
                Rejection(file.name, "It is no JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP.")
            )
        elif file.suffix != ".txt":
            listing.notes.append(
                f"Species come from folder names. To use {file.name}, give its path instead."
            )
    return _from_folders(pictures, own_name, listing)


def _from_manifest(manifest: File, files: list[File], listing: Listing) -> None:
    read_manifest(manifest, files, listing)
    beside = manifest.name[: manifest.name.rfind("/") + 1] + SPECIES_LIST
    for file in files:
        if file.name == beside != manifest.name:
            read_species_list(file, listing)


def _from_folders(pictures: list[File], own_name: str, listing: Listing) -> None:
    folders = {picture.name.rpartition("/")[0] for picture in pictures}
    shared = _shared_depth(folders - {""})
    latin_below = any(_names_species(part) for folder in folders for part in folder.split("/")[shared:])
    taxa: dict[str, Taxon | str] = {}
    for folder in sorted(folders):
        parts = folder.split("/") if folder else []
        if folders == {""} and _names_species(own_name):
            parts = [own_name]
        try:
            if not parts or (len(folders) == 1 and all(map(_GROUPING.fullmatch, parts))):
                raise InputError("It has no species. Put it in a folder named after its species.")
            inner = parts[shared:] or parts[-1:]
            # A wrapper such as `Costa Rica` can read as Latin too.
            wrappers = [] if latin_below else [part for part in parts[:shared] if not part.istitle()]
            species = _latin_folder([*wrappers, *inner]) or _outermost(inner)
            taxa[folder] = Taxon(parse_name(species))
        except InputError as error:
            taxa[folder] = str(error)
            continue
        if species != parts[-1] and not any(note.startswith("Subfolders") for note in listing.notes):
            listing.notes.append(f"Subfolders count as their species: {folder} is read as {species}.")
    for picture in pictures:
        taxon = taxa[picture.name.rpartition("/")[0]]
        if isinstance(taxon, Taxon):
            listing.pictures.append(Labelled(picture, taxon, Details(filename=picture.name)))
        else:
            listing.problems.append(Rejection(picture.name, taxon))


def _latin_folder(parts: Sequence[str]) -> str | None:
    """`Acer rubrum`, a variety of it below that, or `Acer/rubrum`."""
    if latin := [part for part in parts if _names_species(part)]:
        return [part for part in latin if part.lower().startswith(latin[0].lower())][-1]
    for genus, epithet in pairwise(parts):
        spelled = genus.isalpha() and genus.istitle() and epithet.islower() and not _GROUPING.fullmatch(genus)
        if spelled and _names_species(f"{genus} {epithet}"):
            return f"{genus} {epithet}"
    return None


def _outermost(parts: Sequence[str]) -> str:
    return next((part for part in parts if not _GROUPING.fullmatch(part)), parts[-1])


def _shared_depth(folders: set[str]) -> int:
    """How many folders wrap all of these."""
    levels = zip(*(folder.split("/") if folder else [] for folder in folders), strict=False)
    return sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, levels))


def _names_species(folder: str) -> bool:
    return looks_binomial(folder) and not _GROUPING.fullmatch(folder)
