"""From what a manifest calls a picture to the file itself."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from urllib.parse import unquote

from leafid.core.errors import InputError
from leafid.names.scientific import parse_name
from leafid.service.intake.files import PICTURE_SUFFIXES, File


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Finder:
    """Finds the picture that a cell names, at any depth, or says why it cannot. Nothing is downloaded."""

    def __init__(self, manifest: File, files: Sequence[File]) -> None:
        self._files = {file.name: file for file in files}
        self._prefix = manifest.name[: manifest.name.rfind("/") + 1]
        self._folder = manifest.path.parent if manifest.path else None
        self._named: set[str] = set()

    def named(self, cell: str, species: str) -> list[File]:
        if not cell:
            raise InputError("The row names no picture.")
        whole = self._exact(cell)
        names = [name.strip() for name in re.split(r"[|;]", cell) if name.strip()] or [cell]
        return self._taken(
            [whole] if whole else [self._exact(name) or self._nearest(name, species) for name in names]
        )

    def of_specimen(self, specimen: str) -> list[File]:
        """`K0012.jpg` and `K0012_lower.jpg` are pictures of the specimen K0012."""
        found = self._by_stem_start.get(_folded(specimen))
        if not found:
            raise InputError(f"No picture's name starts with the specimen id '{specimen[:80]}'.")
        return self._taken(found)

    def unlisted(self) -> list[str]:
        pictures = (name for name, file in self._files.items() if file.suffix in PICTURE_SUFFIXES)
        return [name for name in pictures if name not in self._named]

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

    def _nearest(self, name: str, species: str) -> File:
        """The file whose path ends like the given one, in any letter case and with or without a suffix."""
        path = unquote(re.split(r"[?#]", name)[0]) if re.match(r"(https?|file)://", name) else name
        parts = [part for part in _folded(path).replace("\\", "/").split("/") if part not in ("", ".")]
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        candidates = next((self._by_ending[ending] for ending in endings if ending in self._by_ending), [])
        if len(candidates) > 1:  # every species' folder may have a 1.jpg
            candidates = self._by_species.get((parse_name(species).key, "/".join(parts)), candidates)
        if len(candidates) > 1:
            raise InputError(
                f"'{name}' may be {candidates[0].name} or {candidates[1].name}. Give its full path."
            )
        if not candidates or _other_folder(parts, _folded(candidates[0].name).split("/"), self._folders):
            hint = " Pictures are not downloaded: save them beside the manifest." if "://" in name else ""
            raise InputError(f"No picture named '{name[:200]}' was found.{hint}")
        return candidates[0]

    @cached_property
    def _by_species(self) -> dict[tuple[str, str], list[File]]:
        """By the name key of a folder above the file, and the file's own name."""
        index, parsed = defaultdict(list), cache(parse_name)
        for file, stem in self._stems():
            for folder, last in product(set(file.name.split("/")[:-1]), {stem, stem + file.suffix}):
                with suppress(InputError):
                    index[parsed(folder).key, last].append(file)
        return index

    @cached_property
    def _folders(self) -> set[str]:
        return {part for name in self._files for part in _folded(name).split("/")[:-1]}

    @cached_property
    def _by_ending(self) -> dict[str, list[File]]:
        index = defaultdict(list)
        for file, stem in self._stems():
            folders = _folded(file.name).split("/")[:-1]
            for start, last in product(range(len(folders) + 1), {stem, stem + file.suffix}):
                index["/".join([*folders[start:], last])].append(file)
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
    """`oak/1.jpg` is missing, not `ash/1.jpg`, if a folder `oak` exists."""
    return len(wanted) > 1 and wanted[-2] in folders and wanted[-2] not in found[:-1]
