// Short messages: seen as a toast, or only heard through a screen reader.

import { button, h, show } from "./dom.js";

const TOAST_MS = 8_000;
const OFFER_MS = 20_000;

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

/** `offer` is what the toast's button does, if it is to have one. */
export function toast(text, offer, label = "Undo") {
  function taken() {
    box.remove();
    Promise.resolve(offer()).catch(toastError);
  }
  const box = h("div", {}, text, offer && button("", null, label, taken));
  show(document.getElementById("toast"), box);
  setTimeout(() => box.remove(), offer ? OFFER_MS : TOAST_MS);
}

export const toastError = (error) => toast(error.message);
