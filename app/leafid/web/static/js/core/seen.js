// Copies of the public lists, for when there is no signal. The service worker adds the public pictures to the
// same cache, but only while it exists. Browsers have caches on HTTPS and localhost alone.

import { mayKeepAnswers } from "./access.js";
import { get, PATIENCE_MS } from "./api.js";

const SEEN = "leafid-seen";

const copyOf = (path) => globalThis.caches?.match(path, { cacheName: SEEN }).catch(() => null);

/** Null removes the copy. A device that is full just keeps none. */
function keepCopy(path, body) {
  const write = (cache) => (body ? cache.put(path, Response.json(body)) : cache.delete(path));
  if (mayKeepAnswers())
    globalThis.caches
      ?.open(SEEN)
      .then(write)
      .catch(() => {});
}

export async function getOrSeen(path) {
  const copy = await copyOf(path);
  try {
    const body = await get(path, { patienceMs: copy ? PATIENCE_MS.brief : PATIENCE_MS.usual });
    keepCopy(path, body);
    return body;
  } catch (error) {
    if (copy && error.passing) return copy.json();
    keepCopy(path, null);
    throw error;
  }
}

export const forgetSeen = () => globalThis.caches?.delete(SEEN).catch(() => {});
