// The end of a key, by signing out in any tab or by revocation. Nothing that it opened stays on show.

import { becomeAnonymous, caller, REVOKED_KEY } from "../core/access.js";
import { h, show } from "../core/dom.js";
import { count } from "../core/format.js";
import { action, ask, closeDialogs } from "../core/forms.js";
import { forgetKeys, storedKey } from "../core/key.js";
import { toast } from "../core/notices.js";
import { refresh, replaceAddress, route } from "../core/router.js";
import { forgetSeen } from "../core/seen.js";
import { countWaiting } from "../device/sending.js";
import { keptLeaves, outbox } from "../device/storage.js";

/** Whatever holds something private beyond its view listens for "keylost". */
function clearPage() {
  closeDialogs();
  show(document.querySelector("main"));
  dispatchEvent(new Event("keylost"));
}

async function restart(...erasing) {
  document.body.hidden = true;
  clearPage();
  await Promise.allSettled(erasing);
  replaceAddress(route().section === "manage" ? "#/manage" : "#/");
  location.reload();
}

function signOut() {
  forgetKeys();
  return restart(forgetSeen(), keptLeaves.clear(), outbox.clear());
}

async function offerSignOut() {
  const waiting = await countWaiting();
  if (!waiting) return signOut();
  const content = h(
    "p",
    {},
    `Signing out erases what this device keeps, with ${count(waiting, "photo")} not sent yet.`,
  );
  ask({ title: "Sign out?", action: "Sign out", content, submit: signOut });
}

export const signOutButton = () => action(".quiet", null, "Sign out", offerSignOut);

export function watchKey() {
  const followOtherTabs = () => storedKey() !== caller()?.key && caller()?.key && restart();
  for (const name of ["storage", "pageshow", "visibilitychange"]) addEventListener(name, followOtherTabs);
  addEventListener("keyrevoked", () => {
    clearPage();
    becomeAnonymous();
    toast(REVOKED_KEY);
    refresh();
  });
}
