// Who is using the page, and signing in.

import { get } from "./api.js";
import { checkbox, field, h } from "./dom.js";
import { form } from "./forms.js";
import { isRemembered, storedKey, storeKey, wasRevoked } from "./key.js";
import { refresh } from "./router.js";

const ROLES = ["identify", "contribute", "admin"];
const UNKNOWN_KEY = "That key is not known here, or it has been revoked.";

export const REVOKED_KEY =
  "The key that was used here has been revoked. Ask the library's curator for a new one.";

let known = null;

/** `{key, name, role, require_key}`, or null until the service has been reached. */
export const caller = () => known;

export const may = (role, who = known) => ROLES.indexOf(who?.role) >= ROLES.indexOf(role);

export const isLockedOut = () => Boolean(known?.require_key) && !may("identify");

/** Whether the library's answers may stay on the device. Of a private one, only with a key that stays too. */
export const mayKeepAnswers = () =>
  Boolean(known) && (!known.require_key || (may("identify") && !may("admin") && isRemembered()));

function setCaller(now) {
  const changed = JSON.stringify(now) !== JSON.stringify(known);
  known = now;
  if (changed) dispatchEvent(new Event("callerchange"));
}

export const becomeAnonymous = () => setCaller(known && { ...known, key: null, name: null, role: null });

const whoami = async (key, options) => ({ key, ...(await get("whoami", { key, ...options })) });

export async function checkCaller(options) {
  const key = storedKey();
  try {
    const found = await whoami(key, options);
    if (key === storedKey()) return setCaller(found);
  } catch (error) {
    if (key === storedKey()) throw error;
  }
  return checkCaller(options); // the key was revoked or replaced meanwhile
}

/** Whose key this is. It may be given as an invitation's link. */
export async function holderOf(text) {
  const key = text.split("#/join/").at(-1);
  if (!/^[ -~]+$/.test(key)) throw new Error(UNKNOWN_KEY);
  const holder = await whoami(key).catch((error) =>
    Promise.reject(error.status === 401 ? new Error(UNKNOWN_KEY) : error),
  );
  if (!holder.role) throw new Error(UNKNOWN_KEY);
  return holder;
}

export const rememberField = (checked = false) =>
  checkbox("Remember on this device", { name: "remember", checked });

export const keyFields = (label, hint) => [
  wasRevoked() && h("p.note.warn", {}, REVOKED_KEY),
  field(label, { name: "key", type: "password", required: true, autocomplete: "current-password" }, hint),
  rememberField(),
];

/** Keeps the key from `keyFields` if it has the role, and throws otherwise. */
export async function signIn({ key, remember }, role) {
  const holder = await holderOf(key);
  if (!may(role, holder))
    throw new Error(`That key has the role “${holder.role}”, and this needs “${role}”.`);
  storeKey(holder.key, { remember });
  setCaller(holder);
}

export function signInView({ title, text, label, hint, role }) {
  const submit = (values) => signIn(values, role).then(refresh);
  return h(
    "section.card.narrow.stack",
    {},
    h("h1", {}, title),
    h("p.soft", {}, text),
    form(keyFields(label, hint), h("button.primary", {}, "Sign in"), submit),
  );
}
