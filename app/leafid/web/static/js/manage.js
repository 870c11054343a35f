// The curator's section: signing in, and its tabs.

import { may, signInView } from "./access.js";
import { addingView } from "./adding.js";
import { get, storeKey } from "./api.js";
import { loadSpecies } from "./catalogue.js";
import { button, h } from "./dom.js";
import { referenceList } from "./references.js";
import { reviewView } from "./review.js";

const SIGN_IN = {
  title: "Manage the library",
  text: "Add pictures, check their outlines, and review what others have contributed.",
  label: "Admin token",
  hint: "It is LEAFID_ADMIN_TOKEN, or else in the file that “leafid serve” names when it starts.",
  role: "admin",
};

const NO_DOUBT = "A cut-out that may show more than the plant waits here until you publish or hide it. None does.";

// Kept while the user looks elsewhere, since its uploads go on.
let adding = null;

async function listed(query, nothing) {
  const { total, element } = await referenceList(query);
  return total ? element : h("p.card.soft", {}, nothing);
}

function signOut() {
  storeKey(null);
  location.reload(); // nothing that the key opened stays in the page
}

export async function manageView(caller, asked, reload) {
  const leave = button(".quiet", null, "Sign out", signOut);
  if (!may(caller, "admin")) return h("div.stack", {}, signInView(SIGN_IN, reload), caller.name && leave);

  const waiting = h("span.chip.warn");
  const showCount = (total) => Object.assign(waiting, { textContent: total, hidden: !total });
  const tabs = new Map([
    ["add", ["Add", () => (adding ??= addingView())]],
    ["pictures", ["Pictures", () => listed({}, "There are no pictures yet.")]],
    ["doubt", ["In doubt", () => listed({ picture: "doubtful" }, NO_DOUBT)]],
    ["review", [["Review", waiting], () => reviewView(showCount)]],
    ["deleted", ["Deleted", () => listed({ state: "deleted" }, "Deleted pictures can be restored from here.")]],
  ]);
  const open = tabs.has(asked) ? asked : "add";
  const [view, queue] = await Promise.all([tabs.get(open)[1](), get("admin/contributions?limit=1"), loadSpecies()]);
  showCount(queue.total);
  const link = ([name, [label]]) => h("a", { href: `#/manage/${name}`, "aria-current": name === open && "page" }, label);
  return h(
    "section.stack",
    {},
    h("header.row.apart", {}, h("h1", {}, "Manage"), leave),
    h("nav.tabs", { "aria-label": "Manage" }, [...tabs].map(link)),
    view,
  );
}
