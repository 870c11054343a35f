// Photos that stay on the device, in IndexedDB. Each change is announced by the event "keptchange".

const STORES = ["leaves", "outbox"];

let database = null;

const open = () =>
  new Promise((resolve, reject) => {
    const request = indexedDB.open("leafid");
    request.onupgradeneeded = () =>
      STORES.forEach((name) => request.result.createObjectStore(name, { keyPath: "id" }));
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function transact(name, mode, step) {
  const transaction = (await (database ??= open())).transaction(name, mode);
  const request = step(transaction.objectStore(name));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  if (mode === "readwrite") dispatchEvent(new Event("keptchange"));
  return request.result;
}

// A browser that refuses storage has nothing to read. Only writing fails.
const store = (name) => ({
  all: () => transact(name, "readonly", (records) => records.getAll()).catch(() => []),
  get: (id) => transact(name, "readonly", (records) => records.get(id)).catch(() => null),
  put: (record) => transact(name, "readwrite", (records) => records.put(record)),
  remove: (id) => transact(name, "readwrite", (records) => records.delete(id)),
  clear: () => transact(name, "readwrite", (records) => records.clear()),
});

export const [keptLeaves, outbox] = STORES.map(store);

/** Ids sort by age. */
export const newId = () => Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
