"""Opening a picture file: its header is read, and none of its pixels."""

import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast

import pillow_heif
from PIL import Image, ImageFile, PngImagePlugin, UnidentifiedImageError

from leafid.core.errors import LeafidError, UnreadableImageError
from leafid.vision.decode.reader import FileReader

FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP")
LARGE_WEBP_PIXELS = 25_000_000
"""Too many to decode in one piece."""
_PNG_SIGNATURE_BYTES = 8
_PNG_METADATA = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")

# Each worker has one core, and an embedded thumbnail need not show what the picture shows.
pillow_heif.register_heif_opener(decode_threads=1, thumbnails=False)


class _WebpHeader(ImageFile.ImageFile):
    """Pillow's own class reserves eight bytes a pixel just to open the file. This one cannot be loaded."""

    format = "WEBP"

    def _open(self) -> None:
        from leafid.vision.decode.vips import webp_header

        assert self.fp
        header = webp_header(self.fp.read())
        self._size, self._mode = (header.width, header.height), "RGBA" if header.hasalpha() else "RGB"
        fields = {"icc-profile-data": "icc_profile", "exif-data": "exif", "xmp-data": "xmp"}
        self.info = {key: header.get(field) for field, key in fields.items() if header.get_typeof(field)}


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
            _header(data, stream) as image,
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


def _header(data: bytes, stream: IO[bytes]) -> Image.Image:
    if data[8:12] == b"WEBP":
        header = _WebpHeader(cast(IO[bytes], FileReader(data, header_only=True)))
        if header.width * header.height > LARGE_WEBP_PIXELS:
            return header
    return Image.open(stream, formats=FORMATS)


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
