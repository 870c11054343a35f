// Chooses the view from the address after "#".

import { may, signInView, whoami } from "./access.js";
import { button, h, show } from "./dom.js";
import { identifyView } from "./identify.js";
import { manageView } from "./manage.js";
import { speciesListView, speciesView } from "./species.js";

const CLOSED = {
  title: "This library is private",
  text: "Enter the key that its curator gave you.",
  label: "Key",
  role: "identify",
};

const main = document.querySelector("main");
const identify = identifyView(); // made once, so that an answer survives a look at a species
let visit = 0;

async function viewOf(section, detail) {
  const caller = await whoami();
  if (section === "manage") return manageView(caller, detail, navigate);
  if (caller.require_key && !may(caller, "identify")) return signInView(CLOSED, navigate);
  if (section === "species") return /^\d+$/.test(detail) ? speciesView(detail, caller) : speciesListView();
  return identify.enter();
}

const failure = (error) =>
  h(
    "section.card.narrow.stack",
    {},
    h("h1", {}, "That did not load"),
    h("p.soft", {}, error.message),
    button(".primary", null, "Try again", navigate),
  );

async function navigate({ focus = true } = {}) {
  const [, asked, detail = ""] = location.hash.split("/");
  const section = ["species", "manage"].includes(asked) ? asked : "identify";
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  const mine = ++visit;
  const view = await viewOf(section, detail).catch(failure);
  if (mine !== visit) return;
  show(main, view);
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · leafid`;
  heading.tabIndex = -1;
  if (focus) heading.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", () => navigate());
// A file dropped beside its target would replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
navigate({ focus: false });
