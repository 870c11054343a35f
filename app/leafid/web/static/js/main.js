// Starts the page, and chooses the view for an address. There is no build step. Requests go through
// core/api.js, and elements are built by core/dom.js, since the Content-Security-Policy refuses a string as
// markup. The service worker serves the page, so a changed file shows from the second reload on.

import { joinView } from "./account/joining.js";
import { watchKey } from "./account/leaving.js";
import { caller, checkCaller, isLockedOut, mayKeepAnswers, signInView } from "./core/access.js";
import { PATIENCE_MS } from "./core/api.js";
import { button, h } from "./core/dom.js";
import { loadGarden } from "./core/garden.js";
import { refresh, startRouter } from "./core/router.js";
import { forgetSeen } from "./core/seen.js";
import { installWorker } from "./device/install.js";
import { countWaiting, keepSending } from "./device/sending.js";
import { ownPhotosView } from "./device/view.js";
import { leafView } from "./identify/view.js";
import { welcomeView } from "./identify/welcome.js";
import { manageView } from "./manage/view.js";
import { speciesListView } from "./species/list.js";
import { speciesView } from "./species/page.js";

const CLOSED = {
  title: "This library is private",
  text: "Open the invitation that its curator gave you, or enter its key.",
  label: "Key",
  role: "identify",
};

function viewOf({ section, detail }) {
  if (section === "join") return joinView(detail);
  if (section === "manage") return manageView(detail);
  if (isLockedOut()) return signInView(CLOSED);
  if (section === "species") return /^\d+$/.test(detail) ? speciesView(detail) : speciesListView();
  if (section === "mine") return ownPhotosView();
  return section === "leaf" ? leafView(detail) : welcomeView();
}

const failure = (error) =>
  h(
    "section.card.narrow.stack",
    {},
    h("h1", {}, "That did not load"),
    h("p.soft", {}, error.message),
    button(".primary", null, "Try again", refresh),
  );

/** The Identify tab leads back to the leaf that was last on show. */
function markTab({ section, path }) {
  const tab = (name) => document.querySelector(`.top nav [data-section="${name}"]`);
  const current = ["species", "mine", "manage"].includes(section) ? section : "identify";
  for (const link of document.querySelectorAll(".top nav a"))
    link.ariaCurrent = link === tab(current) ? "page" : null;
  if (current === "identify") tab("identify").href = section === "leaf" ? path : "#/";
}

async function chooseView(route) {
  markTab(route);
  try {
    return await viewOf(route);
  } catch (error) {
    return error.status === 401 ? signInView(CLOSED) : failure(error);
  }
}

async function showWaiting() {
  const waiting = await countWaiting();
  Object.assign(document.getElementById("waiting"), { textContent: waiting, hidden: !waiting });
}

addEventListener("keptchange", showWaiting);
addEventListener("callerchange", () => {
  if (caller() && !mayKeepAnswers()) forgetSeen();
  if (!isLockedOut()) loadGarden();
});
// A file dropped beside its target would replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
installWorker();
showWaiting();
// Without a signal, go on with what was seen.
await checkCaller({ patienceMs: PATIENCE_MS.brief }).catch(loadGarden);
watchKey();
keepSending();
startRouter(chooseView);
