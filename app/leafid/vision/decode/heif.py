"""Where a HEIC file keeps the coded tiles of its main picture (ISO/IEC 23008-12).

With that, FFmpeg can decode them: twice as fast as libheif, and a row at a time.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

Box = tuple[bytes, memoryview]
"""Its type and its content."""

USUAL_MATRICES = (1, 2, 5, 6, 9)
"""In the numbers of ITU-T H.273: BT.709, unspecified, BT.601 twice, and BT.2020."""
_ORIENTATIONS = {(1, 2): 1, (2, 1): 2, (4, 3): 3, (3, 4): 4, (1, 3): 5, (3, 1): 6, (4, 2): 7, (2, 4): 8}
"""EXIF's, by the corners that come to the top, where those of the stored picture are [[1, 2], [3, 4]]."""
_VERSION_AND_FLAGS_BYTES = 4


@dataclass(frozen=True)
class CodedTile:
    configuration: bytes
    """HEVC's parameter sets."""
    extents: list[memoryview]


@dataclass(frozen=True)
class Layout:
    rows: list[list[CodedTile]]
    tile_size: tuple[int, int]
    crop: tuple[int, int, int, int]
    """Left, top, width and height of the picture within the tiles."""
    orientation: int
    """As in EXIF."""
    coding: tuple[int, bool] | None
    """The colours' matrix (ITU-T H.273) and whether they take the full range. None leaves it to the tiles."""


class _Fields:
    """The big-endian numbers of a box that begins with a version and flags, one after another."""

    def __init__(self, content: memoryview) -> None:
        self.rest = content
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, length: int) -> int:
        if length > len(self.rest):
            raise ValueError("a part of its header ends too soon")
        field, self.rest = self.rest[:length], self.rest[length:]
        return int.from_bytes(field)


def layout_of(data: bytes) -> Layout | None:
    """None unless it is built as cameras do it: of just enough HEVC tiles, cropped and then turned."""
    file = memoryview(data)
    meta = next((content for kind, content in _boxes(file) if kind == b"meta"), None)
    if meta is None:  # a sequence
        return None
    boxes = dict(_boxes(meta[_VERSION_AND_FLAGS_BYTES:]))
    fields = _Fields(boxes[b"pitm"])
    main = fields.take(4 if fields.version else 2)
    kinds, properties = _kinds(boxes[b"iinf"]), _properties(boxes[b"iprp"])
    extents = _extents(boxes[b"iloc"], (file, boxes.get(b"idat", file[:0])))
    if kinds[main] == b"grid":
        items, columns = _parts(boxes[b"iref"], main), b"".join(extents[main])[3] + 1
    else:
        items, columns = [main], 1
    if any(kinds[item] != b"hvc1" for item in items):
        return None
    tiles = [CodedTile(bytes(dict(properties[item])[b"hvcC"]), extents[item]) for item in items]
    rows = [tiles[start : start + columns] for start in range(0, len(tiles), columns)]
    tile_size, geometry = _size(properties[items[0]]), _geometry(properties[main])
    needed = np.ceil(np.divide(_size(properties[main]), tile_size))
    coding = _coding(properties[main] + properties[items[0]])
    if (
        geometry is None
        or any(needed != (columns, len(rows)))
        or (coding and coding[0] not in USUAL_MATRICES)
    ):
        return None
    return Layout(rows, tile_size, *geometry, coding)


def _boxes(content: memoryview) -> Iterator[Box]:
    while len(content) >= 8:
        length, kind = struct.unpack_from(">I4s", content)
        start, end = (16, int.from_bytes(content[8:16])) if length == 1 else (8, length or len(content))
        yield kind, content[start:end]
        content = content[max(start, end) :]


def _kinds(content: memoryview) -> dict[int, bytes]:
    """Of each item."""
    fields = _Fields(content)
    fields.take(4 if fields.version else 2)  # their number
    kinds = {}
    for _, entry in _boxes(fields.rest):
        fields = _Fields(entry)
        item = fields.take(4 if fields.version > 2 else 2)
        fields.take(2)  # its protection
        kinds[item] = bytes(fields.rest[:4])
    return kinds


def _properties(content: memoryview) -> dict[int, list[Box]]:
    """Of each item, in the order in which they apply."""
    known = list(_boxes(dict(_boxes(content))[b"ipco"]))
    properties: dict[int, list[Box]] = defaultdict(list)
    for fields in (_Fields(table) for kind, table in _boxes(content) if kind == b"ipma"):
        length, bits = (2, 0x7FFF) if fields.flags & 1 else (1, 0x7F)
        for _ in range(fields.take(4)):
            item = fields.take(4 if fields.version else 2)
            numbers = [fields.take(length) & bits for _ in range(fields.take(1))]
            properties[item] += [known[number - 1] for number in numbers if number]
    return properties


def _extents(content: memoryview, sources: tuple[memoryview, memoryview]) -> dict[int, list[memoryview]]:
    """The bytes of each item. They lie in the file or in its header, and are empty if cut short."""
    fields = _Fields(content)
    offset_bytes, length_bytes = divmod(fields.take(1), 16)
    base_bytes, index_bytes = divmod(fields.take(1), 16)
    item_bytes = 4 if fields.version > 1 else 2
    extents: dict[int, list[memoryview]] = defaultdict(list)
    for _ in range(fields.take(item_bytes)):
        item = fields.take(item_bytes)
        in_header = bool(fields.version and fields.take(2) & 1)
        fields.take(2)  # the file, which is this one
        base = fields.take(base_bytes)
        for _ in range(fields.take(2)):
            fields.take(index_bytes if fields.version else 0)
            rest = sources[in_header][base + fields.take(offset_bytes) :]
            length = fields.take(length_bytes) or len(rest)
            extents[item].append(rest[:length] if length <= len(rest) else rest[:0])
    return extents


def _parts(content: memoryview, whole: int) -> list[int]:
    """The items that a grid is made of, by row."""
    header = _Fields(content)
    number = "I" if header.version else "H"
    for kind, reference in _boxes(header.rest):
        item, count = struct.unpack_from(f">{number}H", reference)
        if kind == b"dimg" and item == whole:
            return list(struct.unpack_from(f">{number}H{count}{number}", reference)[2:])
    raise ValueError("it has no tiles")


def _size(properties: list[Box]) -> tuple[int, int]:
    fields = _Fields(dict(properties)[b"ispe"])
    return fields.take(4), fields.take(4)


def _geometry(properties: list[Box]) -> tuple[tuple[int, int, int, int], int] | None:
    """The crop and the orientation."""
    left, top, (width, height) = 0, 0, _size(properties)
    corners = stored = np.array([[1, 2], [3, 4]])
    for kind, content in properties:
        if kind == b"irot":
            corners = np.rot90(corners, content[0] & 3)
        elif kind == b"imir":
            corners = np.flip(corners, content[0] & 1)
        elif kind == b"clap":
            if not np.array_equal(corners, stored):
                return None
            fractions = np.array(struct.unpack(">4IiIiI", content)).reshape(4, 2)
            across, down, right, lower = (count / unit for count, unit in fractions.tolist())
            if abs(right) > (width - across) / 2 or abs(lower) > (height - down) / 2:
                return None
            left += int(right + (width - across) / 2)
            top += int(lower + (height - down) / 2)
            width, height = round(across), round(down)
    return (left, top, width, height), _ORIENTATIONS[corners[0, 0], corners[0, 1]]


def _coding(properties: list[Box]) -> tuple[int, bool] | None:
    for kind, content in properties:
        if kind == b"colr" and bytes(content[:4]) == b"nclx":
            return int.from_bytes(content[8:10]), bool(content[10] & 0x80)
    return None
