"""From what a manifest's rows call their pictures to the files themselves. Nothing is downloaded.

Every row first claims the files that fit it. A file goes to the claim that fits it best, so a row whose own
picture is missing never gets another row's.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from leafid.core.errors import InputError
from leafid.names.scientific import parse_name
from leafid.service.intake.files import PICTURE_SUFFIXES, File

_ELSEWHERE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:[\\/]|[\\/~]|\.\.[\\/]")
"""The start of a URL, or of a path that does not lead down from the manifest."""
_ID_END = re.compile(r"[_ ]|-(?=\D)|$")


class Wanted(NamedTuple):
    """What a row says about its pictures."""

    where: str
    cell: str
    """Empty where the pictures go by the specimen."""
    species: str
    specimen: str


class Found(NamedTuple):
    files: list[File]
    faults: list[str]


class _Fit(NamedTuple):
    """How well a file fits a row. Greater is better."""

    whole: bool
    """The row gives the file's whole path."""
    length: int
    """How many names agree at the end of the path."""
    in_own_folder: bool = False
    """It lies in a folder named after the row's species or specimen."""


class _Claim(NamedTuple):
    row: int
    name: str
    file: File
    fit: _Fit


_EXACT = _Fit(whole=True, length=2**31)


class Finder:
    def __init__(self, manifest: File, files: Sequence[File]) -> None:
        self._manifest = manifest
        self._files = {file.name: file for file in files}
        self._species_key = cache(_species_key)

    def by_name(self, rows: Sequence[Wanted]) -> list[Found]:
        found, claims = [Found([], []) for _ in rows], []
        for number, row in enumerate(rows):
            names = [name.strip() for name in re.split(r"[|;]", row.cell) if name.strip()]
            if not names:
                found[number].faults.append("The row names no picture.")
            for name in [row.cell] if len(names) > 1 and self._exact(row.cell) else names:
                try:
                    claims.append(_Claim(number, name, *self._best(name, row)))
                except InputError as error:
                    found[number].faults.append(str(error))
        # Where other pictures lie in the folders that their rows give, a file's name alone is not enough.
        folders_kept = any(claim.fit.length > 1 and len(_parts(claim.name)) > 1 for claim in claims)
        for claim, rival in _settled(claims, rows):
            if rival is None and not (folders_kept and _strays(claim)):
                found[claim.row].files.append(claim.file)
            else:
                found[claim.row].faults.append(_missing(claim.name, claim.file, rival))
        return found

    def by_specimen(self, rows: Sequence[Wanted]) -> list[Found]:
        """`K12.jpg`, `K12_lower.jpg` and `K12/IMG_1.jpg` are pictures of the specimen K12."""
        rows_of: defaultdict[str, list[int]] = defaultdict(list)
        for number, row in enumerate(rows):
            rows_of[_folded(row.specimen)].append(number)

        def specimen_in(names: Sequence[str]) -> str | None:
            starts = (name[: end.start()] for name in names for end in _ID_END.finditer(name))
            return max((start for start in starts if start and start in rows_of), key=len, default=None)

        in_folder = {file.name: specimen_in(_folded(file.folder).split("/")) for file in self._pictures}
        in_name = {file.name: specimen_in([_stem(file)]) for file in self._pictures}
        a_folder_each = set(in_name.values()) <= {None, *in_folder.values()}
        found, claims = [Found([], []) for _ in rows], []
        fit = _Fit(whole=False, length=0)
        for file in self._pictures:
            specimens = dict.fromkeys(filter(None, (in_folder[file.name], in_name[file.name])))
            for specimen in list(specimens)[:1] if a_folder_each else specimens:
                claims += [_Claim(number, rows[number].specimen, file, fit) for number in rows_of[specimen]]
        for claim, rival in _settled(claims, rows):
            if rival is None:
                found[claim.row].files.append(claim.file)
            else:
                found[claim.row].faults.append(f"{claim.file.name} fits this row and {rival.where} alike.")
        for row, (files, faults) in zip(rows, found, strict=True):
            if not (files or faults):
                faults.append(f"No picture or folder is named after the specimen '{row.specimen[:80]}'.")
        return found

    def unlisted(self, found: Sequence[Found]) -> list[str]:
        taken = {file.name for one in found for file in one.files}
        return [
            name
            for name, file in self._files.items()
            if file.suffix in PICTURE_SUFFIXES and name not in taken
        ]

    def _exact(self, name: str) -> File | None:
        """A manifest on disk may point anywhere on that disk; one in a zip only at the zip's entries."""
        if file := self._files.get(self._manifest.beside(name.replace("\\", "/").removeprefix("./"))):
            return file
        if self._manifest.path and os.path.isfile(path := self._manifest.path.parent / name):
            inside = os.path.relpath(path, self._manifest.path.parent).replace(os.sep, "/")
            return self._files.get(self._manifest.beside(inside)) or File(name, path.stat().st_size, path)
        return None

    def _best(self, name: str, row: Wanted) -> tuple[File, _Fit]:
        """The file whose path ends most like the given one, in any letter case, with or without a suffix."""
        if file := self._exact(name):
            return file, _EXACT
        parts = _parts(name)
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        ending = next((ending for ending in endings if ending in self._by_ending), None)
        if ending is None:
            raise InputError(_missing(name))
        owners = (self._species_key(row.species), _folded(row.specimen))
        own = next(filter(None, (self._by_owner.get((owner, ending)) for owner in owners)), None)
        file, *others = own or self._by_ending[ending][:2]
        length = ending.count("/") + 1
        if others and length == len(parts):
            raise InputError(f"'{name}' may be {file.name} or {others[0].name}. Give its full path.")
        in_other_folder = length < len(parts) and length <= file.name.count("/")
        if others or (in_other_folder and not _ELSEWHERE.match(name)):
            raise InputError(_missing(name, file))
        whole = length == len(parts) == file.name.count("/") - self._manifest.name.count("/") + 1
        return file, _Fit(whole, length, in_own_folder=bool(own))

    @cached_property
    def _pictures(self) -> list[File]:
        return [file for file in self._files.values() if file.is_picture()]

    @cached_property
    def _by_ending(self) -> dict[str, list[File]]:
        index = defaultdict(list)
        for file in self._pictures:
            for ending in _endings(file):
                index[ending].append(file)
        return index

    @cached_property
    def _by_owner(self) -> dict[tuple[str, str], list[File]]:
        """By a folder above the file, as a species' key or a specimen id, and an ending of its path."""
        index = defaultdict(list)
        for file in self._pictures:
            folders = file.name.split("/")[:-1]
            for key in product({*map(self._species_key, folders), *map(_folded, folders)}, _endings(file)):
                index[key].append(file)
        return index


def _settled(claims: Sequence[_Claim], rows: Sequence[Wanted]) -> Iterator[tuple[_Claim, Wanted | None]]:
    """Each claim, with the row that keeps it from its file: one that fits better, or another as well."""
    by_file: defaultdict[str, list[_Claim]] = defaultdict(list)
    for claim in claims:
        by_file[claim.file.name].append(claim)

    def meaning(claim: _Claim) -> tuple[str, str]:
        return _folded(claim.name), _species_key(rows[claim.row].species)

    for rivals in by_file.values():
        best = max(rivals, key=lambda claim: claim.fit)
        # Rows that give the whole path all mean this file, and the import tells if they disagree.
        tied = (claim for claim in rivals if claim is not best and claim.fit == best.fit)
        other = next((claim for claim in tied if meaning(claim) != meaning(best)), None)
        for claim in rivals:
            rival = other if claim is best else best
            wins = claim.fit == best.fit and (claim.fit.whole or other is None)
            yield claim, None if wins or rival is None else rows[rival.row]


def _strays(claim: _Claim) -> bool:
    """Whether the row gives a folder, and the file lies in another."""
    return claim.fit.length == 1 and len(_parts(claim.name)) > 1 and bool(claim.file.folder)


def _missing(name: str, similar: File | None = None, rival: Wanted | None = None) -> str:
    text = f"No picture named '{name[:200]}' was found."
    if similar:
        text += f" {similar.name} {f'also fits {rival.where}' if rival else 'lies in another folder'}."
    if "://" in name:
        text += " Pictures are not downloaded: save them beside the manifest."
    return text


def _parts(name: str) -> list[str]:
    path = unquote(re.split(r"[?#]", name)[0]) if re.match(r"(https?|file)://", name) else name
    return [part for part in _folded(path).replace("\\", "/").split("/") if part not in ("", ".")]


def _endings(file: File) -> list[str]:
    folders, stem = _folded(file.name).split("/")[:-1], _stem(file)
    starts = range(len(folders) + 1)
    return ["/".join([*folders[start:], last]) for start, last in product(starts, {stem, stem + file.suffix})]


def _stem(file: File) -> str:
    return _folded(Path(file.name).stem)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _species_key(label: str) -> str:
    with suppress(InputError):
        return parse_name(label).key
    return label
