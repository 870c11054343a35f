"""Labelled pictures from `<Species>/<picture>` folders, a zip, a manifest or a Darwin Core Archive."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from leafid.core.errors import InputError
from leafid.core.records import Details, Taxon, check_text
from leafid.names.scientific import parse_name
from leafid.service.intake.archives import DESCRIPTOR, find_archive
from leafid.service.intake.files import File, Rejection, folder_files, open_zip, zip_files
from leafid.service.intake.listing import Labelled, Listing
from leafid.service.intake.manifest import (
    GARDEN_TABLE,
    MANIFEST_STEM,
    SPECIES_LIST,
    is_manifest,
    read_archive,
    read_garden,
    read_manifest,
    read_species_list,
)
from leafid.service.intake.tree import LEVEL_OPTION, FolderTree, shared_depth
from leafid.tables.reading import TABLE_SUFFIXES


@contextmanager
def open_labelled(
    path: Path,
    *,
    pictures: Path | None = None,
    species_level: int | None = None,
    level_option: str = LEVEL_OPTION,
) -> Iterator[Listing]:
    """List a source; its files can be read until the block ends. No picture is decoded.

    `pictures` is the folder or zip with a manifest's pictures, by default the manifest's own folder.
    `level_option` is what the caller's user knows `species_level` as.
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
        elif path.is_file() and named.is_picture():
            raise InputError(f"{path} is a single picture. Put it in a folder named after its species.")
        else:
            files = files_in(path.parent if path.name == DESCRIPTOR else path)
            if archive := find_archive(files):
                read_archive(archive, files_in(pictures) if pictures else files, listing)
            elif pictures:
                raise InputError(
                    f"A separate place for pictures goes with a manifest, and {path} is not one."
                )
            else:
                root = path.resolve().name.removesuffix(".zip")
                _from_tree(files, root, listing, species_level, level_option)
        if not (listing.pictures or listing.problems or listing.bare_taxa):
            raise InputError(
                f"{path} has no labelled pictures. Give <Species>/<picture> folders, a zip of them, "
                "or a CSV or xlsx manifest with the columns 'file' and 'species'."
            )
        yield listing


def _from_tree(files: list[File], root: str, listing: Listing, level: int | None, option: str) -> None:
    top = shared_depth(file.name.split("/")[:-1] for file in files)
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES and file.name.count("/") == top]
    pictures = {file.name: file for file in files if file.is_picture()}
    tree = FolderTree((picture.folder for picture in pictures.values()), root=root)
    manifests = [
        one for one in tables if Path(one.name).stem.lower() == MANIFEST_STEM and one.suffix != ".txt"
    ]
    if not manifests and level is None and not tree.has_species_names():
        manifests = [table for table in tables if is_manifest(table)]
    if len(manifests) > 1:
        raise InputError(f"Both {manifests[0].name} and {manifests[1].name} could be the manifest. Keep one.")
    if manifests:
        listing.notes.append(f"Species and other details come from {manifests[0].name}.")
        return _from_manifest(manifests[0], files, listing)
    labels, note = tree.species(level, option=option)
    listing.notes += [f"To use {one.name}, give its path instead." for one in tables if one.suffix != ".txt"]
    if note:
        listing.notes.insert(0, note)
    taxon_of = cache(_folder_taxon)
    for file in files:
        if file.name in pictures:
            label = labels[file.folder] or ""
            try:
                listing.pictures.append(Labelled(file, taxon_of(label), Details(filename=file.name)))
            except InputError as error:
                listing.problems.append(Rejection(file.name, str(error)))
        elif file not in tables:
            listing.problems.append(
                Rejection(file.name, "It is no JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP.")
            )
    return None


def _folder_taxon(label: str) -> Taxon:
    if not label:
        raise InputError("It has no species. Put it in a folder named after its species.")
    check_text("folder's name", label)
    return Taxon(parse_name(label))


def _from_manifest(manifest: File, files: list[File], listing: Listing) -> None:
    read_manifest(manifest, files, listing)
    for file in files:
        if file.name == manifest.beside(SPECIES_LIST) != manifest.name:
            read_species_list(file, listing)
        elif listing.exported and file.name == manifest.beside(GARDEN_TABLE):
            read_garden(file, listing)
