// A leaf: the photos of one plant, and the service's answer to them. It is kept on the device, so that it
// outlasts Back and a reload, and can wait for a signal.

import { mayKeepAnswers } from "../core/access.js";
import { call, PATIENCE_MS } from "../core/api.js";
import { keptLeaves, newId } from "../device/storage.js";
import { converted, inPixels } from "./photo.js";
import { coarse } from "./position.js";

const KEPT_MS = 24 * 3600_000;
const MOST_KEPT = 20;

const opened = new Map();

export const leafAddress = (id) => `#/leaf/${id}`;

/** Such a file is sent as it is, and the answer says what is wrong with it. */
const ignoreUnreadable = (error) => (error.status === 422 ? {} : Promise.reject(error));

class Leaf {
  photos = [];
  devicePosition = null;
  answer = null;
  waitedMs = 0;
  failure = null;
  waiting = false; // for a signal
  kept = true;
  busy = false;
  at = Date.now();
  onchange = () => {};
  #request = null;

  constructor(record) {
    Object.assign(this, record);
    this.address = leafAddress(this.id);
    opened.set(this.id, this);
  }

  async save() {
    const { id, photos, devicePosition, waitedMs, waiting, at } = this;
    const answer = mayKeepAnswers() ? this.answer : null;
    const saving = keptLeaves.put({ id, photos, devicePosition, answer, waitedMs, waiting, at });
    this.kept = await saving.then(
      () => true,
      () => false,
    );
  }

  /** Asks about the photos as they are now, in place of any request that is under way. */
  identify(patienceMs = PATIENCE_MS.usual) {
    Object.assign(this, { answer: null, failure: null, busy: true });
    this.save();
    this.onchange();
    return this.#ask(patienceMs);
  }

  async retryUnwatched() {
    if (!this.busy) await this.#ask(PATIENCE_MS.unwatched);
  }

  cancel() {
    this.#request?.abort();
  }

  async #ask(patienceMs) {
    this.cancel();
    const { signal } = (this.#request = new AbortController());
    const started = performance.now();
    try {
      const answer = await this.#send({ signal, patienceMs });
      Object.assign(this, { answer, failure: null, waiting: false, waitedMs: performance.now() - started });
    } catch (error) {
      if (signal.aborted) return;
      if (error.unreached && this.waiting && !this.busy) return; // no news
      Object.assign(this, {
        failure: error,
        waiting: Boolean(error.passing) && error.code !== "worker_failed",
      });
    }
    this.at = Date.now();
    const saving = this.save();
    if (this.waiting) await saving; // the view says whether it is kept
    if (signal.aborted) return;
    this.busy = false;
    this.onchange();
  }

  async #send(options) {
    const { photos } = this;
    for (const photo of photos.filter(({ small }) => !small)) {
      Object.assign(photo, await converted(photo, options).catch(ignoreUnreadable));
    }
    const position = this.devicePosition ?? photos.find((photo) => photo.position)?.position;
    const form = {
      image: photos.map((photo) => photo.small ?? photo.file),
      crop: photos.map(({ crop, smallSize }) => (crop ? inPixels(crop, smallSize) : "")),
      outline: true,
      similarities: true,
      ...(position && coarse(position)),
    };
    return call("POST", "identify", { form, ...options });
  }
}

export const newLeaf = (record) => new Leaf({ ...record, id: newId() });

/** Null if the device no longer has it. */
export async function openLeaf(id) {
  const record = opened.has(id) || (await keptLeaves.get(id));
  return opened.get(id) ?? (record ? new Leaf(record) : null);
}

export function removeLeaf(id) {
  opened.get(id)?.cancel();
  opened.delete(id);
  return keptLeaves.remove(id);
}

/** The latest first, after removing the old ones. One that waits for a signal is never old. */
export async function recentLeaves() {
  const latestFirst = (await keptLeaves.all()).reverse();
  const isOld = (leaf, place) => !leaf.waiting && (place >= MOST_KEPT || leaf.at < Date.now() - KEPT_MS);
  await Promise.all(latestFirst.filter(isOld).map(({ id }) => removeLeaf(id)));
  return latestFirst.filter((leaf, place) => !isOld(leaf, place));
}

addEventListener("keylost", () => {
  for (const leaf of opened.values()) leaf.cancel();
  opened.clear();
});
