// Browsing and searching species.

import { alsoKnown, latin, loadSpecies, mounted } from "../core/catalogue.js";
import { button, h, icon, show } from "../core/dom.js";
import { count } from "../core/format.js";
import { route, setQuery } from "../core/router.js";
import { emptyLibrary } from "../identify/welcome.js";

const PAGE = 120;

let lastSearch = "#/species";

/** The list as it was when the user left it. */
export const listAddress = () => lastSearch;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

const tile = (species) =>
  h(
    "li",
    {},
    h(
      "a.tile",
      { href: `#/species/${species.id}` },
      mounted(species.picture),
      latin(species.name),
      h("span.soft.small", {}, alsoKnown(species) || count(species.references, "leaf", "leaves")),
    ),
  );

/** A search field over `list`, which gets an `item` for each species found. The address keeps the search. */
export function searchable(all, { title, list, item }) {
  const texts = all.map((s) => plain([s.name, s.family, ...s.common_names, ...s.synonyms].join(" ")));
  const tally = h("p.soft", { role: "status" });
  const more = button(".centred", null, "Show more", () => change({ shown: list.children.length + PAGE }));
  const search = h("input", {
    type: "search",
    value: route().query.q,
    placeholder: "Name, common name or family",
    "aria-label": "Search the species",
    oninput: () => change({ q: search.value, shown: null }),
  });

  function change(query) {
    setQuery(query);
    filter();
  }

  function filter() {
    const limit = Number(route().query.shown) || PAGE;
    const words = plain(search.value).split(/\s+/);
    const found = all.filter((_, i) => words.every((word) => texts[i].includes(word)));
    show(list, found.slice(0, limit).map(item));
    more.hidden = found.length <= limit;
    const whole = count(all.length, "species", "species");
    tally.textContent =
      found.length === all.length ? `${whole} in this library` : `${found.length || "None"} of ${whole}`;
  }

  filter();
  const header = h(
    "header.row.apart",
    {},
    h("div.stack.tight", {}, title, tally),
    h("div.search", {}, icon("search"), search),
  );
  return h("section.stack", { onclick: () => (lastSearch = location.hash) }, header, list, more);
}

export async function speciesListView() {
  const { species } = await loadSpecies();
  if (!species.length) return emptyLibrary();
  return searchable(species, { title: h("h1", {}, "Species"), list: h("ul.tiles"), item: tile });
}
