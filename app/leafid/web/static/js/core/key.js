// Where the user's key is kept: with the tab, or on the device if they ask for that.
// A tab's key counts only while the device holds the same session mark. So signing out ends it in every tab,
// even in one that is asleep.

const KEY = "leafid-key";
const SESSION = "leafid-session";
const REVOKED = "leafid-revoked";
const PLACES = [sessionStorage, localStorage];

const empty = (place) => [KEY, SESSION, REVOKED].forEach((name) => place.removeItem(name));

export function storedKey() {
  if (sessionStorage.getItem(SESSION) !== localStorage.getItem(SESSION)) empty(sessionStorage);
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

export const isRemembered = () => storedKey() === localStorage.getItem(KEY);

export function storeKey(key, { remember }) {
  const session = localStorage.getItem(SESSION) ?? String(Date.now());
  for (const place of PLACES) {
    place.removeItem(KEY);
    place.setItem(SESSION, session);
  }
  localStorage.removeItem(REVOKED);
  (remember ? localStorage : sessionStorage).setItem(KEY, key);
}

export const forgetKeys = () => PLACES.forEach(empty);

export function dropRevoked(key) {
  const holders = PLACES.filter((place) => place.getItem(KEY) === key);
  if (!holders.length) return;
  localStorage.setItem(REVOKED, "true");
  for (const place of holders) place.removeItem(KEY);
  dispatchEvent(new Event("keyrevoked"));
}

export const wasRevoked = () => localStorage.getItem(REVOKED) !== null;
