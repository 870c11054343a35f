"""Photos as a phone saves them."""

import io

from PIL import ExifTags, Image


def taken_at(jpeg, latitude, longitude):
    exif, saved = Image.Exif(), io.BytesIO()
    exif[ExifTags.IFD.GPSInfo] = {
        1: "NS"[latitude < 0],
        2: (*divmod(abs(latitude) * 60, 60), 0),
        3: "EW"[longitude < 0],
        4: (*divmod(abs(longitude) * 60, 60), 0),
    }
    Image.open(io.BytesIO(jpeg)).save(saved, "JPEG", exif=exif, quality="keep")
    return saved.getvalue()
