// A chosen file, made ready to show and to send.

import { positionOf } from "./exif.js";

const MAX_SIDE = 1280;
const JPEG_QUALITY = 0.92;

function shrink(bitmap, width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d");
  context.fillStyle = "#fff"; // what is transparent would turn black in a JPEG
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
}

/** What the browser cannot decode (often HEIC and TIFF) is sent as it is and has no `preview`. */
export async function preparePhoto(file) {
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) return { file, upload: file, preview: null, position: null };
  const scale = Math.min(1, MAX_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const upload = scale < 1 ? await shrink(bitmap, width, height) : file;
  bitmap.close();
  return { file, upload, width, height, preview: URL.createObjectURL(upload), position: await positionOf(file) };
}

export function releasePhoto(photo) {
  if (photo.preview) URL.revokeObjectURL(photo.preview);
}
