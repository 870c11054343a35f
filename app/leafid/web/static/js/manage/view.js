// The curator's section: signing in, and its tabs.

import { signOutButton } from "../account/leaving.js";
import { caller, checkCaller, may, signInView } from "../core/access.js";
import { get } from "../core/api.js";
import { loadSpecies } from "../core/catalogue.js";
import { h } from "../core/dom.js";
import { addingView } from "./adding.js";
import { gardenView } from "./garden.js";
import { keysView } from "./keys.js";
import { namesView } from "./names.js";
import { deletedView, doubtView, picturesView } from "./pictures.js";
import { reviewView } from "./review.js";
import { usageView } from "./usage.js";

const SIGN_IN = {
  title: "Manage the library",
  text: "Add pictures, look after the species, and review what others have contributed.",
  label: "Admin token",
  hint: "Or a curator's key. Whoever set up this library has the token: “leafid serve” says where it is.",
  role: "admin",
};

export async function manageView(asked) {
  await checkCaller();
  if (!may("admin")) return h("div.stack", {}, signInView(SIGN_IN), caller().name && signOutButton());

  const waiting = h("span.chip.warn");
  const showCount = (total) => Object.assign(waiting, { textContent: total, hidden: !total });
  const tabs = new Map([
    ["add", ["Add", addingView]],
    ["review", [["Review", waiting], () => reviewView(showCount)]],
    ["pictures", ["Pictures", picturesView]],
    ["doubt", ["In doubt", doubtView]],
    ["deleted", ["Deleted", deletedView]],
    ["names", ["Names", namesView]],
    ["keys", ["Keys", keysView]],
    ["usage", ["Usage", usageView]],
    ["garden", ["Garden", gardenView]],
  ]);
  const open = tabs.has(asked) ? asked : "add";
  const [view, queue] = await Promise.all([
    tabs.get(open)[1](),
    get("admin/contributions?limit=1"),
    loadSpecies(),
  ]);
  showCount(queue.total);
  const link = ([name, [label]]) =>
    h("a", { href: `#/manage/${name}`, "aria-current": name === open && "page" }, label);
  return h(
    "section.stack",
    {},
    h("header.row.apart", {}, h("h1", {}, "Manage"), signOutButton()),
    h("nav.tabs", { "aria-label": "Manage" }, [...tabs].map(link)),
    view,
  );
}
