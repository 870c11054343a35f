// Requests to the service, with the key that the user has entered. Addresses are relative to the page.

const STORED_KEY = "leafid-key";

export class ApiError extends Error {
  constructor(message, { status = 0, code = "network", retryAfter = null } = {}) {
    super(message);
    Object.assign(this, { status, code, retryAfter });
  }
}

export const storedKey = () => sessionStorage.getItem(STORED_KEY) ?? localStorage.getItem(STORED_KEY);

export function storeKey(key, { remember = false } = {}) {
  sessionStorage.removeItem(STORED_KEY);
  localStorage.removeItem(STORED_KEY);
  if (key) (remember ? localStorage : sessionStorage).setItem(STORED_KEY, key);
}

/** A multipart body. An array repeats its field; null and undefined are left out. */
export function fields(values) {
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) {
    for (const one of [value].flat()) if (one != null) body.append(name, one);
  }
  return body;
}

async function send(method, path, { body, json, signal, key = storedKey() } = {}) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (json) headers["Content-Type"] = "application/json";
  const response = await fetch(path, { method, headers, signal, body: json ? JSON.stringify(json) : body }).catch(
    (error) => {
      throw signal?.aborted ? error : new ApiError("The service cannot be reached. Check your connection.");
    },
  );
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({})); // a proxy's error page is no JSON
  throw new ApiError(problem.detail ?? `The service answered with status ${response.status}.`, {
    status: response.status,
    code: problem.code ?? "http",
    retryAfter: Number(response.headers.get("Retry-After")) || null,
  });
}

export async function call(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path, options) => call("GET", path, options);

/** Posts something that the service may hold already, in which case it answers 200 instead of 201. */
export async function submit(path, body) {
  const response = await send("POST", path, { body });
  return { created: response.status !== 200, record: await response.json() };
}

export const download = async (path) => (await send("GET", path)).blob();
