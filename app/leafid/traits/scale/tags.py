"""What a file's header says: its pages, and a resolution tag where that can be believed."""

import math
import re
from dataclasses import dataclass
from enum import Enum, auto

from PIL import ExifTags, Image

from leafid.core.errors import TooLargeError
from leafid.vision.decode.files import opened

Tag = ExifTags.Base

MAX_SCREEN_DPI = 96
DEFAULT_DPIS = (120, 144, 180, 192, 240, 314, 350)
"""What screenshots, cameras and raw converters write; believed only from a named scanner."""
PRINT_DPI = 300
"""The commonest setting of scanners, and also the default of several editors."""

_EXPOSURE_TAGS = (Tag.ExposureTime, Tag.FNumber, Tag.FocalLength, Tag.ISOSpeedRatings, Tag.LensModel)
_SENSOR_SIZES = ((4032, 3024), (4032, 2268), (3264, 2448), (4080, 3072), (5712, 4284), (8064, 6048))
"""Phones whose photos keep 300 dpi after their EXIF data has been stripped."""
_SCANNER = re.compile(
    r"\bscanner|canoscan|scansnap|lide|perfection|expression|series|mfp|jet\b|\bhp\b|hewlett|epson|brother|"
    r"fujitsu|pfu|xerox|kyocera|lexmark|plustek|microtek|mustek|avision|umax|bizhub|imagerunner|aficio|"
    r"coolscan|pixma|maxify|\b(mf|dr-|scx-|clx-)\w+",
    re.IGNORECASE,
)
"""Makes and models."""
_SCANNING_PROGRAM = re.compile(
    r"vuescan|silverfast|naps2|epson ?scan|scangear|ij scan|mp navigator|hp (easy )?scan|scanjet|scansnap|"
    r"paperstream|scanwizard|iprint&scan|controlcenter|image capture|fax and scan|windows scan|twain|"
    r"\bx?sane\b|simple-scan|skanlite|gscan2pdf|winfolia|winrhizo",
    re.IGNORECASE,
)
_PHONE_APP = re.compile(
    r"scan|\blens\b|vflat|hp smart|android|iphone|ipad|\bios\b|google|dropbox", re.IGNORECASE
)
"""Where no scanning program is named: these tag every photo alike, from whatever distance it was taken."""
_EDITOR = re.compile(
    r"gimp|photoshop|lightroom|camera raw|affinity|pixelmator|krita|darktable|rawtherapee|capture one|"
    r"matplotlib|inkscape|illustrator|canva",
    re.IGNORECASE,
)
_REDUCED_COPY = 1
"""Bit of TIFF's NewSubfileType."""


class Origin(Enum):
    """What wrote a tag."""

    SCANNER = auto()
    UNNAMED = auto()
    """It may be a scanner, but the file does not say."""
    OTHER = auto()
    """A camera, an editor or a phone's app."""


@dataclass(frozen=True)
class ResolutionTag:
    dpi: tuple[float, float]
    """Across and down the upright picture."""
    origin: Origin


def page_numbers(data: bytes, *, limit: int | None = None) -> list[int]:
    """The frames to measure, from 0: every page of a TIFF but its thumbnails. Other formats have one."""
    pages = [0]
    with opened(data) as image:
        for page in range(1, getattr(image, "n_frames", 1) if image.format == "TIFF" else 1):
            image.seek(page)
            if not image.getexif().get(Tag.NewSubfileType, 0) & _REDUCED_COPY:
                pages.append(page)
            if limit and len(pages) > limit:
                raise TooLargeError(
                    f"The file has more than {limit} pages. Split it, or use `leafid measure`."
                )
    return pages


def resolution(data: bytes, page: int) -> ResolutionTag | None:
    """The page's resolution tag; None if it has none, or only a screen's default."""
    with opened(data) as image:
        if page:
            image.seek(page)
        exif = image.getexif()
        try:
            across, down = _dpi(image, exif)
        except (KeyError, TypeError, ValueError):
            return None
        if not all(MAX_SCREEN_DPI + 1 < dpi < 100_000 for dpi in (across, down)):
            return None
        origin = _origin(image, exif, round(across)) if 1 / 8 <= across / down <= 8 else Origin.OTHER
        turned = exif.get(Tag.Orientation) in (5, 6, 7, 8)
    return ResolutionTag((down, across) if turned else (across, down), origin)


def _dpi(image: Image.Image, exif: Image.Exif) -> tuple[float, float]:
    if image.format == "TIFF":  # Pillow keeps an earlier page's value where this one has no unit
        per_inch = {2: 1, 3: 2.54}[exif.get(Tag.ResolutionUnit, 2)]
        stated = [per_inch * float(exif[tag]) for tag in (Tag.XResolution, Tag.YResolution)]
    else:
        stated = [float(dpi) for dpi in image.info["dpi"]]
    # PNG and BMP count whole pixels per metre, which turns 300 dpi into 299.9994.
    across, down = (
        round(dpi) if math.isfinite(dpi) and abs(dpi - round(dpi)) < 0.03 else dpi for dpi in stated
    )
    return across, down


def _origin(image: Image.Image, exif: Image.Exif, dpi: int) -> Origin:
    device = " ".join(str(exif.get(tag, "")) for tag in (Tag.Make, Tag.Model)).strip(" \0")
    notes = (exif.get(Tag.Software), *(image.info.get(key) for key in ("Software", "Comment", "comment")))
    software = " ".join(str(note) for note in notes if note)
    exposed = {*exif, *exif.get_ifd(ExifTags.IFD.Exif)}.intersection(_EXPOSURE_TAGS)
    if image.format in ("HEIF", "AVIF", "MPO") or ExifTags.IFD.GPSInfo in exif:
        return Origin.OTHER
    if (exposed and "scan" not in device.lower()) or (device and not _SCANNER.search(device)):
        return Origin.OTHER
    if _SCANNING_PROGRAM.search(software):
        return Origin.SCANNER
    if _PHONE_APP.search(software):
        return Origin.OTHER
    if device:
        return Origin.SCANNER
    if dpi in DEFAULT_DPIS or (dpi in (100, PRINT_DPI) and _EDITOR.search(software)):
        return Origin.OTHER
    return Origin.OTHER if (max(image.size), min(image.size)) in _SENSOR_SIZES else Origin.UNNAMED
