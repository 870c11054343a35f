// Keeps the page, and the public pictures that were seen, for when there is no signal. It touches no other
// request. The server puts two constants before this: FILES, the page's files with their hashes, and their
// VERSION.

const PAGES = `leafid-page ${registration.scope} `;
const PAGE = PAGES + VERSION;
const SEEN = "leafid-seen"; // the page makes and removes this cache: see core/seen.js
const PICTURE = /^references\/\d+\/picture$/;
const MOST_PICTURES = 2000;
const PATIENCE_MS = 3000;

/** The hashes keep out a file of another release, and a network's sign-in page. */
async function keepPage() {
  const requests = Object.entries(FILES).map(
    ([path, integrity]) => new Request(path, { integrity, cache: "no-cache" }),
  );
  await (await caches.open(PAGE)).addAll(requests);
  await skipWaiting();
}

async function dropOldPages() {
  const old = (await caches.keys()).filter((name) => name.startsWith(PAGES) && name !== PAGE);
  await Promise.all(old.map((name) => caches.delete(name)));
  await clients.claim();
}

const pageFile = async (path, request) => (await caches.match(path, { cacheName: PAGE })) ?? fetch(request);

/** A picture that has been hidden or deleted goes from the device too. */
async function keepPicture(path, response) {
  if (!(await caches.has(SEEN))) return;
  const cache = await caches.open(SEEN);
  if (response.status === 404) return cache.delete(path);
  if (response.headers.get("Content-Type") !== "image/jpeg") return;
  await cache.put(path, response);
  const pictures = (await cache.keys()).filter(({ url }) => url.endsWith("/picture"));
  await Promise.all(pictures.slice(0, -MOST_PICTURES).map((oldest) => cache.delete(oldest)));
}

/** The network's answer counts, unless there is a copy and the network is away, slow or broken. */
async function picture(path, event) {
  const fresh = fetch(event.request);
  event.waitUntil(fresh.then((response) => keepPicture(path, response.clone())).catch(() => {}));
  const copy = await caches.match(path, { cacheName: SEEN });
  if (!copy) return fresh;
  const usable = (response) =>
    response.status === 404 || response.headers.get("Content-Type") === "image/jpeg" ? response : copy;
  return Promise.race([
    fresh.then(usable, () => copy),
    new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, copy)),
  ]);
}

addEventListener("install", (event) => event.waitUntil(keepPage()));
addEventListener("activate", (event) => event.waitUntil(dropOldPages()));
addEventListener("fetch", (event) => {
  const { method, url } = event.request;
  if (method !== "GET" || !url.startsWith(registration.scope)) return;
  const path = url.slice(registration.scope.length).split(/[?#]/)[0] || "./";
  if (Object.hasOwn(FILES, path)) event.respondWith(pageFile(path, event.request));
  else if (PICTURE.test(path)) event.respondWith(picture(path, event));
});
