// Shrinking a photo drops its EXIF, so the position is read first and sent beside it.

const SEARCHED_BYTES = 16 * 2 ** 20;
const GPS_DIRECTORY = 0x8825;
// JPEG and HEIC files both put this mark before the TIFF structure that holds the tags.
const MARK = /Exif\0\0(?=II\*\0|MM\0\*)/;

function findTiff(bytes) {
  const found = MARK.exec(new TextDecoder("latin1").decode(bytes));
  return found && new DataView(bytes, found.index + found[0].length);
}

function readPosition(tiff) {
  const little = tiff.getUint8(0) === 0x49;
  const long = (at) => tiff.getUint32(at, little);
  const valueOf = (directory, tag) => {
    for (let i = 0; i < tiff.getUint16(directory, little); i++) {
      if (tiff.getUint16(directory + 2 + 12 * i, little) === tag) return directory + 10 + 12 * i;
    }
    throw new RangeError(`no tag ${tag}`);
  };
  const gps = long(valueOf(long(4), GPS_DIRECTORY));
  const angle = (signTag, negative) => {
    const at = long(valueOf(gps, signTag + 1));
    const part = (i) => long(at + 8 * i) / long(at + 8 * i + 4);
    const sign = String.fromCharCode(tiff.getUint8(valueOf(gps, signTag))) === negative ? -1 : 1;
    return sign * (part(0) + part(1) / 60 + (part(2) || 0) / 3600);
  };
  return { latitude: angle(1, "S"), longitude: angle(3, "W") };
}

/** `{latitude, longitude}` from a JPEG or HEIC file, or null. Cameras without a fix write 0, 0. */
export async function positionOf(file) {
  const bytes = await file.slice(0, SEARCHED_BYTES).arrayBuffer();
  try {
    const tiff = findTiff(bytes);
    if (!tiff) return null;
    const { latitude, longitude } = readPosition(tiff);
    const real = Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 && (latitude || longitude);
    return real ? { latitude, longitude } : null;
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}
