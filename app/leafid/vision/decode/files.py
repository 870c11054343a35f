"""Opening a picture file: its header is read, and none of its pixels."""

import io
import mmap
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast

import pillow_heif
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from leafid.core.errors import LeafidError, TooLargeError, UnreadableImageError

FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP")
MAX_HEADER_BYTES = 100_000_000
"""Pillow holds up to three copies of what it reads to open a file. Of HEIC, AVIF and WebP it reads all."""
_PNG_SIGNATURE_BYTES = 8
_PNG_METADATA = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")

# Each worker has one core, and an embedded thumbnail need not show what the picture shows.
pillow_heif.register_heif_opener(decode_threads=1, thumbnails=False)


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


class _LiftedLimit:
    """Pillow's own limit refuses a 200 MP phone photo. It is global, so it is back once no file is open."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open_files = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._open_files:
                self._limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
            self._open_files += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._open_files -= 1
            if not self._open_files:
                Image.MAX_IMAGE_PIXELS = self._limit


_WITHOUT_PILLOWS_LIMIT = _LiftedLimit()


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    """The file with only its header read. Whatever a decoder raises inside becomes one of our errors."""
    if not data:
        raise UnreadableImageError("The file is empty. Send a photo of a leaf.")
    reader = FileReader(data, header_only=True)
    stream = cast(IO[bytes], reader)
    try:
        with (
            _WITHOUT_PILLOWS_LIMIT,
            warnings.catch_warnings(action="ignore"),
            Image.open(stream, formats=FORMATS) as image,
        ):
            if image.format == "PNG":
                _read_png_metadata(image, stream)
            reader.header_only = False
            yield image
    except (LeafidError, MemoryError):
        raise
    except UnidentifiedImageError:
        raise UnreadableImageError(
            "The file is not a picture that can be read. Send JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP."
        ) from None
    except Exception as error:  # decoders report damage with many unrelated types
        cause = " ".join(str(error).split())
        raise UnreadableImageError(f"The picture is damaged or cut short ({cause}). Send it again.") from None


def _read_png_metadata(image: Image.Image, stream: IO[bytes]) -> None:
    """It may follow the pixels, and to get there Pillow's `getexif` would decode them all."""
    chunks = PngImagePlugin.PngStream(stream)
    stream.seek(_PNG_SIGNATURE_BYTES)
    with suppress(struct.error, SyntaxError):  # the file's end
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in _PNG_METADATA:
                chunks.call(kind, start, length)
            stream.seek(start + length + 4)  # past the checksum
    image.info.update({"exif": None, **chunks.im_info})
