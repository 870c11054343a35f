"""The files in a folder or a zip, without what operating systems leave among them.

A zip is read in place and never unpacked, so its entry names are only ever labels.
"""

import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from leafid.core.errors import InputError, TooLargeError

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp"}
    | {".heic", ".heif", ".hif", ".avif"}
)
MAX_FILE_BYTES = 500 * 10**6  # Postgres cannot send back a value of 512 MiB
MAX_ZIP_ENTRIES = 2_000_000
MAX_ZIP_EXPANSION = 200
"""How many times its own size a zip may unpack to, once that exceeds `MAX_FILE_BYTES`."""

_LITTER = frozenset(
    {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "@eadir", "#recycle"}
    | {"system volume information", "lost+found", "picasa.ini"}
)
_SIDECAR_SUFFIXES = (".xmp", ".aae", ".lnk", ":zone.identifier")
_SIGNATURES = {
    ".jpg": rb"\xff\xd8\xff",
    ".png": rb"\x89PNG",
    ".tif": rb"II[*+]\0|MM\0[*+]",
    ".webp": rb"RIFF.{4}WEBP",
    ".avif": rb".{4}ftypavi",
    ".heic": rb".{4}ftyp(?:he[iv]|m[is]f1)",
    ".bmp": rb"BM.{4}\0{4}",
}
_RAW_SUFFIXES = frozenset({".arw", ".cr2", ".dng", ".nef", ".pef"})  # TIFF inside, but only a preview
_UTF8_NAME_FLAG = 0x800
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Rejection(NamedTuple):
    where: str
    why: str


@dataclass(frozen=True, slots=True)
class File:
    name: str
    """Its path below the folder or inside the zip, with forward slashes."""
    size: int
    source: Path | tuple[zipfile.ZipFile, zipfile.ZipInfo]

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    def beside(self, name: str) -> str:
        """The path of a file that lies in the same folder."""
        return f"{self.folder}/{name}" if self.folder else name

    def open(self) -> IO[bytes]:
        try:
            if isinstance(self.source, Path):
                return self.source.open("rb")
            archive, entry = self.source
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("its compression is not the usual deflate; unpack the zip first")
            if entry.flag_bits & 1:
                raise ValueError("it has a password; unpack the zip first")
            return archive.open(entry)
        except (OSError, *_ZIP_ERRORS) as error:
            raise _unreadable(error) from None

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise TooLargeError(
                f"The file has {self.size / 1e6:.1f} MB; the limit is {MAX_FILE_BYTES / 1e6:.0f} MB."
            )
        return self._first(self.size + 1)  # a zip entry that lies about its size is not unpacked further

    def is_picture(self) -> bool:
        """By its name or else by its first bytes. Whether it decodes shows later."""
        if self.suffix in PICTURE_SUFFIXES or self.suffix in _RAW_SUFFIXES:
            return self.suffix in PICTURE_SUFFIXES
        try:
            return picture_suffix(self._first(12)) is not None
        except InputError:
            return False

    def _first(self, count: int) -> bytes:
        with self.open() as stream:
            try:
                return stream.read(count)
            except (OSError, *_ZIP_ERRORS) as error:
                raise _unreadable(error) from None


def read_file(path: Path) -> bytes:
    try:
        return File(path.name, path.stat().st_size, path).read()
    except OSError as error:
        raise _unreadable(error) from None


def picture_suffix(data: bytes) -> str | None:
    """The usual suffix for a picture that starts with these bytes."""
    return next((suffix for suffix, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL)), None)


def list_photos(paths: Iterable[Path]) -> list[Path]:
    """The named files, and the pictures at any depth of the named folders, each once."""
    photos: dict[Path, None] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if not path.is_dir():
            photos[path] = None
            continue
        problems: list[Rejection] = []
        found = [path / file.name for file in folder_files(path, problems) if file.is_picture()]
        if unreadable := [problem for problem in problems if (path / problem.where).is_dir()]:
            raise InputError(f"{path / unreadable[0].where}: {unreadable[0].why}")
        if not found:
            raise InputError(f"{path} holds no JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP pictures.")
        photos.update(dict.fromkeys(found))
    return list(photos)


def folder_files(folder: Path, problems: list[Rejection]) -> Iterator[File]:
    """In name order. Links are followed, but never in a circle. What cannot be read goes to `problems`."""

    def walk(path: Path, name: str, above: frozenset[tuple[int, int]]) -> Iterator[File]:
        try:
            status = path.stat()
            identity = (status.st_dev, status.st_ino)
            if stat.S_ISREG(status.st_mode):
                yield File(name, status.st_size, path)
            elif stat.S_ISDIR(status.st_mode) and identity not in above:
                for child in sorted(os.listdir(path)):
                    if not is_litter(child):
                        yield from walk(
                            path / child, f"{name}/{child}" if name else child, above | {identity}
                        )
        except OSError as error:
            problems.append(Rejection(name or ".", str(_unreadable(error))))

    return walk(folder, "", frozenset())


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        _check_entry_count(path)
        archive = zipfile.ZipFile(path)
    except (OSError, *_ZIP_ERRORS) as error:
        raise InputError(f"{path.name} is not a readable zip; it may be cut short ({error}).") from None
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > max(MAX_FILE_BYTES, MAX_ZIP_EXPANSION * path.stat().st_size):
        archive.close()
        raise TooLargeError(
            f"{path.name} would unpack to {unpacked >> 20} MiB, over {MAX_ZIP_EXPANSION} times its size. "
            "If you trust it, unpack it and give the folder."
        )
    return archive


def zip_files(archive: zipfile.ZipFile, problems: list[Rejection]) -> Iterator[File]:
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        name = _entry_name(entry)
        parts = PurePosixPath(name).parts
        if name.endswith("/") or not parts:
            continue
        if ".." in parts or name.startswith("/") or stat.S_ISLNK(entry.external_attr >> 16):
            problems.append(Rejection(name, "The entry is a link or points outside the zip."))
        elif not any(map(is_litter, parts)):
            yield File("/".join(parts), entry.file_size, (archive, entry))


def _check_entry_count(path: Path) -> None:
    """Before `ZipFile` builds an object for each entry. Past 65,535, the count is in the zip64 end record."""
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 2**17))
        _, found, record = stream.read().rpartition(b"PK\x06\x06")
    if found and record[52:56] == b"PK\x06\x07":
        count = int.from_bytes(record[28:36], "little")
        if count > MAX_ZIP_ENTRIES:
            raise TooLargeError(f"{path.name} has {count} entries; the limit is {MAX_ZIP_ENTRIES}. Split it.")


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 names without saying so, and old Windows tools write backslashes."""
    name = entry.filename.replace("\\", "/")
    if entry.flag_bits & _UTF8_NAME_FLAG or name != entry.orig_filename.replace("\\", "/"):
        return name  # `zipfile` has found it in Unicode
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        shown = name.encode("cp437").decode(errors="replace")
        raise InputError(
            f"The names in the zip are not UTF-8, as in '{shown[:200]}', and it does not say what they are. "
            "Unpack it on the computer that made it, then give the folder or zip that with UTF-8 names."
        ) from None


def is_litter(name: str) -> bool:
    name = name.lower()
    return name.startswith((".", "~$")) or name in _LITTER or name.endswith(_SIDECAR_SUFFIXES)


def _unreadable(error: Exception) -> InputError:
    return InputError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.")
