// The address after "#" says what is on show: `#/section/detail?query`. Its history entry keeps the scroll
// position.

import { show } from "./dom.js";
import { closeDialogs } from "./forms.js";

const SCROLL_REST_MS = 100;

const main = document.querySelector("main");
let viewOf = null;
let visit = 0;
let scrolling = null;

export function route() {
  const [path, search] = location.hash.split("?");
  const [, section = "", detail = ""] = path.split("/");
  return { path, section, detail, query: Object.fromEntries(new URLSearchParams(search)) };
}

/** Empty values are left out. */
export function withQuery(path, query) {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return search ? `${path}?${search}` : path;
}

/** Changes the address alone: no view is loaded, and Back has no further step to take. */
export const replaceAddress = (address) => history.replaceState(history.state, "", address);

export function setQuery(changes) {
  const { path, query } = route();
  replaceAddress(withQuery(path, { ...query, ...changes }));
}

export function go(address) {
  if (address === location.hash) refresh();
  else location.hash = address;
}

export function retitle() {
  const parts = [main.querySelector("h1"), document.querySelector(".brand")];
  document.title = parts
    .filter(Boolean)
    .map((part) => part.textContent)
    .join(" · ");
}

function saveScroll() {
  clearTimeout(scrolling);
  if (!main.inert) history.replaceState({ top: scrollY }, "");
}

async function render({ focus }) {
  const mine = ++visit;
  clearTimeout(scrolling);
  main.inert = true; // the old view must not act on the new address
  const view = await viewOf(route());
  if (mine !== visit) return;
  show(main, view);
  main.inert = false;
  retitle();
  const heading = main.querySelector("h1");
  heading.tabIndex = -1;
  if (focus) heading.focus({ preventScroll: true });
  scrollTo(0, history.state?.top ?? 0);
}

/** Loads the view again, at the same place. */
export function refresh() {
  saveScroll();
  return render({ focus: true });
}

/** `chooseView(route)` resolves to an element that holds an `<h1>`. */
export function startRouter(chooseView) {
  viewOf = chooseView;
  history.scrollRestoration = "manual"; // the browser would scroll before the view is there
  addEventListener("scroll", () => {
    clearTimeout(scrolling);
    scrolling = setTimeout(saveScroll, SCROLL_REST_MS);
  });
  addEventListener("click", saveScroll, { capture: true });
  addEventListener("hashchange", () => {
    closeDialogs();
    render({ focus: true });
  });
  render({ focus: false });
}
