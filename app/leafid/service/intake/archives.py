"""A Darwin Core Archive among the files of a folder or a zip."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from leafid.core.errors import InputError
from leafid.service.intake.files import File
from leafid.tables.darwin_core import DataFile, described_table, read_descriptor
from leafid.tables.reading import open_table
from leafid.tables.table import Table

DESCRIPTOR = "meta.xml"
MAX_DESCRIPTOR_BYTES = 2**20
_MEDIA_ROW_TYPES = ("/Multimedia", "/Image")


@dataclass(frozen=True)
class Archive:
    descriptor: File
    core: DataFile
    media: list[DataFile]
    """The extensions that list pictures."""
    files: dict[str, File]
    """By their names in lower case."""

    def tables(self, part: DataFile, aliases: Mapping[str, Sequence[str]]) -> Iterator[Table]:
        """One for each of the part's files. Each can be read until the next is asked for."""
        for location in part.locations:
            with self._open(part, location, aliases) as table:
                yield table

    @contextmanager
    def _open(self, part: DataFile, location: str, aliases: Mapping[str, Sequence[str]]) -> Iterator[Table]:
        file = self.files.get(self.descriptor.beside(location).lower())
        if file is None:
            raise InputError(
                f"{self.descriptor.name} names {location[:200]}, which is not beside it. "
                "Nothing is downloaded."
            )
        with file.open() as stream:
            if part.columns:
                yield described_table(stream, file.name, part, aliases)
            else:
                with open_table(stream, name=file.name, aliases=aliases) as table:
                    yield table


def find_archive(files: Sequence[File]) -> Archive | None:
    """The archive that the outermost `meta.xml` describes, if it does describe one."""
    descriptors = [file for file in files if file.name.lower() == file.beside(DESCRIPTOR).lower()]
    if not descriptors:
        return None
    descriptor = min(descriptors, key=lambda file: file.name.count("/"))
    if descriptor.size > MAX_DESCRIPTOR_BYTES:
        raise InputError(f"{descriptor.name} is too large to be the description of an archive.")
    parts = read_descriptor(descriptor.read(), descriptor.name)
    if not parts:
        return None
    media = [part for part in parts[1:] if part.row_type.endswith(_MEDIA_ROW_TYPES)]
    return Archive(descriptor, parts[0], media, {file.name.lower(): file for file in files})
