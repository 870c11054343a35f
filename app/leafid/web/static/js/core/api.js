// The one way of asking the service, with the user's key. Addresses are relative to the page.

import { foreignAnswer, RequestError } from "./failures.js";
import { dropRevoked, storedKey } from "./key.js";

/** How long nothing may move, in either direction, before a request is given up. */
export const PATIENCE_MS = { brief: 4_000, usual: 20_000, heavy: 60_000, unwatched: 180_000 };

let offline = false;

/** Whether the last request failed to reach the service. */
export const isOffline = () => offline;

function setOffline(now) {
  offline = now;
  document.getElementById("offline").hidden = !now;
}

/** An array repeats its field; null and undefined are left out. */
function multipart(values) {
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) {
    for (const one of [value].flat()) if (one != null) body.append(name, one);
  }
  return body;
}

// Not `fetch`, which tells nothing of an upload's progress.
const exchange = (method, path, key, { json, form, signal, onprogress, patienceMs = PATIENCE_MS.usual }) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    let timer;
    function giveUp(error) {
      reject(error);
      request.abort();
    }
    function moved() {
      clearTimeout(timer);
      timer = setTimeout(() => giveUp(new RequestError({ code: "silent" })), patienceMs);
    }
    const cancel = () => giveUp(signal.reason);
    signal?.addEventListener("abort", cancel);
    request.onprogress = moved;
    request.upload.onprogress = ({ loaded, total }) => {
      moved();
      onprogress?.(loaded / total);
    };
    request.onload = () => resolve(request);
    request.onerror = () => reject(new RequestError({ code: "offline" }));
    request.onloadend = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
    };
    request.open(method, path);
    request.responseType = "blob";
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (json) request.setRequestHeader("Content-Type", "application/json");
    request.send(json ? JSON.stringify(json) : form && multipart(form));
    moved();
  });

async function bodyOf({ status, response }, { asFile }) {
  const succeeded = status < 300;
  if (succeeded && asFile && !response.type.startsWith("text/")) return response;
  const body = await response
    .text()
    .then(JSON.parse)
    .catch(() => null);
  if (succeeded && body && !asFile) return body;
  throw body?.code && body.detail ? new RequestError({ ...body, status }) : foreignAnswer(status);
}

/**
 * Gives `{status, body}`, or throws a `RequestError`, or the `signal`'s reason. The options are `json` or
 * `form`, `signal`, `onprogress(share)`, `patienceMs`, `asFile`, and a `key` other than the stored one.
 */
export async function send(method, path, { key = storedKey(), ...options } = {}) {
  try {
    const request = await exchange(method, path, key, options);
    const body = await bodyOf(request, options);
    options.signal?.throwIfAborted();
    setOffline(false);
    return { status: request.status, body };
  } catch (error) {
    if (error instanceof RequestError) setOffline(error.unreached);
    if (error.code === "unauthorized" && key) dropRevoked(key);
    throw error;
  }
}

export const call = async (method, path, options) => (await send(method, path, options)).body;

export const get = (path, options) => call("GET", path, options);

export const download = (path) => get(path, { asFile: true, patienceMs: PATIENCE_MS.heavy });
