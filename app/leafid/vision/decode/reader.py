"""Reading a picture file without copying it."""

import io
import mmap

from leafid.core.errors import TooLargeError

MAX_HEADER_BYTES = 100_000_000
"""Pillow holds up to three copies of what it reads to open a file. Of HEIC, AVIF and WebP it reads all."""


class FileReader(io.RawIOBase):
    """A file's bytes as a stream. Of a file that is mapped from disk, nothing stays in memory."""

    def __init__(self, data: bytes | mmap.mmap, *, header_only: bool = False) -> None:
        self._data, self._position, self._header_bytes = data, 0, 0
        self.header_only = header_only

    def read(self, size: int = -1) -> bytes:
        end = len(self._data) if size < 0 else min(self._position + size, len(self._data))
        if self.header_only:
            self._header_bytes += max(end - self._position, 0)
        if self._header_bytes > MAX_HEADER_BYTES:
            raise TooLargeError(
                f"A HEIC, AVIF or WebP file, or another file's metadata, may have "
                f"{MAX_HEADER_BYTES // 10**6} MB at most. Save the picture as JPEG, PNG or TIFF."
            )
        chunk = self._data[self._position : end]
        self._position += len(chunk)
        if isinstance(self._data, mmap.mmap):
            self._data.madvise(mmap.MADV_DONTNEED)
        return chunk

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: len(self._data)}
        self._position = max(origins[whence] + offset, 0)
        return self._position
