// Taking chosen files as photos of a plant.

import { acceptDrops, acceptPastes } from "../core/files.js";
import { toast } from "../core/notices.js";
import { preparePhoto } from "./photo.js";

export const MAX_PHOTOS = 5;

/** Returns the handler for choosers. Drops and pastes on `view` go the same way, to `onphotos`. */
export function takePhotos(view, held, onphotos) {
  async function take(chosen) {
    const room = MAX_PHOTOS - held().length;
    if (chosen.length > room) toast(`Only ${MAX_PHOTOS} photos of a plant can be used at once.`);
    const prepared = []; // one at a time: a decoded photo takes 50 MB or more
    for (const { file, example } of chosen.slice(0, room))
      prepared.push({ ...(await preparePhoto(file)), example });
    if (prepared.length) onphotos([...held(), ...prepared].slice(0, MAX_PHOTOS));
  }
  const onfiles = (chosen) => take(chosen).catch(() => toast("That file cannot be read. Choose it again."));
  acceptDrops(view, onfiles);
  acceptPastes(view, onfiles);
  return onfiles;
}
