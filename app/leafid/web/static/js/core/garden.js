// The garden's own name and tagline, at the top of every view.

import { retitle } from "./router.js";
import { getOrSeen } from "./seen.js";

export function showGarden({ name, tagline }) {
  document.querySelector(".brand span").textContent = name ?? "leafid";
  document.getElementById("tagline").textContent = tagline ?? "";
  retitle();
}

export const loadGarden = () => getOrSeen("garden").then(showGarden, () => {}); // the page works without it
