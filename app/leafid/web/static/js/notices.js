// Short messages: seen as a toast, or only heard through a screen reader.

import { button, h, show } from "./dom.js";

const TOAST_MS = 5000;
const UNDO_MS = 20000;

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export function toast(text, undo) {
  const undone = () => {
    box.remove();
    undo().catch((error) => toast(error.message));
  };
  const box = h("div", {}, text, undo && button("", null, "Undo", undone));
  show(document.getElementById("toast"), box);
  setTimeout(() => box.remove(), undo ? UNDO_MS : TOAST_MS);
}
