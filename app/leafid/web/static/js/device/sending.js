// Sending what waits on the device. It happens while the page is open, since only the page has the key.

import { caller, checkCaller, isLockedOut, may } from "../core/access.js";
import { isOffline } from "../core/api.js";
import { toast } from "../core/notices.js";
import { go, refresh, route } from "../core/router.js";
import { sendKept } from "../identify/contribute.js";
import { openLeaf } from "../identify/leaves.js";
import { keptLeaves, outbox } from "./storage.js";

const RETRY_MS = 30_000;

let round = null;

const waitingLeaves = async () => (await keptLeaves.all()).filter((leaf) => leaf.waiting);

export const countWaiting = async () => (await waitingLeaves()).length + (await outbox.all()).length;

async function sendAll() {
  await checkCaller();
  if (isLockedOut()) return;
  for (const { id } of await waitingLeaves()) {
    const leaf = await openLeaf(id);
    await leaf?.retryUnwatched();
    if (leaf?.answer && route().detail !== id)
      toast("A photo that was waiting has its answer.", () => go(leaf.address), "Show");
  }
  if (!may("contribute")) return;
  for (const entry of await outbox.all()) if (!entry.refused) await sendKept(entry);
}

/** Resolves when everything has been tried once. It rejects if the library is not reached. */
export function sendWaiting() {
  async function sendAndShow() {
    const waited = await countWaiting();
    await sendAll();
    if (waited && route().section === "mine") refresh();
  }
  return (round ??= sendAndShow().finally(() => (round = null)));
}

export function keepSending() {
  const attempt = () => sendWaiting().catch(() => {}); // there is a next time
  const attemptIfDue = async () => (!caller() || isOffline() || (await countWaiting())) && attempt();
  addEventListener("online", attempt);
  addEventListener("visibilitychange", () => document.hidden || attempt()); // this also notices a revoked key
  addEventListener("callerchange", attemptIfDue);
  setInterval(attemptIfDue, RETRY_MS);
  attemptIfDue();
}
