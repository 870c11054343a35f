// A chosen file, made ready to show and to send: `{file, position, small, size, smallSize, crop}`. `small` is
// a copy that the browser can show. `crop` is `[left, top, right, bottom]` in fractions of the photo.

import { call } from "../core/api.js";
import { h, icon, showFile } from "../core/dom.js";
import { positionOf } from "./exif.js";

const MAX_SIDE = 1280;
const JPEG_QUALITY = 0.92;

function shrink(bitmap, [width, height]) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d");
  context.fillStyle = "#fff"; // what is transparent would turn black in a JPEG
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
}

async function smallCopy(file) {
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) return null;
  const size = [bitmap.width, bitmap.height];
  const scale = Math.min(1, MAX_SIDE / Math.max(...size));
  const smallSize = size.map((side) => Math.max(1, Math.round(side * scale)));
  const small = scale < 1 ? await shrink(bitmap, smallSize) : file;
  bitmap.close();
  return { small, size, smallSize };
}

/**
 * What the browser cannot decode, often HEIC and TIFF, has no `small` until the service has `converted` it.
 */
export const preparePhoto = async (file) => ({
  file,
  position: await positionOf(file),
  ...(await smallCopy(file)),
});

/** What to add to such a photo. */
export async function converted({ file }, options) {
  const { jpeg, width, height, latitude, longitude } = await call("POST", "preview", {
    form: { image: file },
    ...options,
  });
  const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
  const copy = await smallCopy(new Blob([bytes], { type: "image/jpeg" }));
  return { ...copy, size: [width, height], position: latitude === null ? null : { latitude, longitude } };
}

/** Fractions `[x, y, x, y]` as the service takes them, for a picture of this width and height. */
export const inPixels = (fractions, size) =>
  fractions.map((share, at) => (share * size[at % 2]).toFixed(1)).join();

export const thumbnail = (photo) =>
  photo.small ? showFile(h("img", { alt: "" }), photo.small) : icon("picture");
