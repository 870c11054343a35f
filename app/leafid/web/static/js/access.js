// Entering a key, and finding out what it may do.

import { get, storedKey, storeKey } from "./api.js";
import { field, h } from "./dom.js";
import { form } from "./forms.js";

const ROLES = ["identify", "contribute", "admin"];

export const may = (caller, role) => ROLES.indexOf(caller.role) >= ROLES.indexOf(role);

/** A stored key that has been revoked is dropped, so that an open service stays usable. */
export async function whoami() {
  try {
    return await get("whoami");
  } catch (error) {
    if (error.status !== 401) throw error;
    if (!storedKey()) return { role: null, require_key: true };
    storeKey(null);
    return whoami();
  }
}

export const keyFields = (label, hint) => [
  field(label, { name: "key", type: "password", required: true, autocomplete: "current-password" }, hint),
  h("label.row.small", {}, h("input", { type: "checkbox", name: "remember" }), "Remember on this device"),
];

/** Keeps the key from `keyFields` if it has the role, and throws otherwise. */
export async function signIn(values, role) {
  const key = values.key.trim();
  const refused = new Error("That key is not known here, or it has been revoked.");
  if (!/^[ -~]+$/.test(key)) throw refused;
  const caller = await get("whoami", { key }).catch((error) => {
    throw error.status === 401 ? refused : error;
  });
  if (!caller.role) throw refused;
  if (!may(caller, role)) throw new Error(`That key has the role “${caller.role}”, and this needs “${role}”.`);
  storeKey(key, { remember: Boolean(values.remember) });
}

export function signInView({ title, text, label, hint, role }, done) {
  const submit = async (values) => {
    await signIn(values, role);
    done();
  };
  return h(
    "section.card.narrow.stack",
    {},
    h("h1", {}, title),
    h("p.soft", {}, text),
    form(keyFields(label, hint), h("button.primary", {}, "Sign in"), submit),
  );
}
