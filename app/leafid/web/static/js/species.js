// Browsing the species, and the page of one.

import { may } from "./access.js";
import { get } from "./api.js";
import { alsoKnown, loadSpecies, mounted } from "./catalogue.js";
import { button, h, icon, show } from "./dom.js";
import { count } from "./format.js";
import { paged } from "./paging.js";
import { referenceList } from "./references.js";
import { emptyLibrary } from "./welcome.js";

const SHOWN = 120;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

const tile = (species) =>
  h(
    "li",
    {},
    h(
      "a.tile",
      { href: `#/species/${species.id}` },
      mounted(species.picture),
      h("span.latin", {}, species.name),
      h("span.soft.small", {}, alsoKnown(species) || count(species.references, "leaf", "leaves")),
    ),
  );

export async function speciesListView() {
  const { species: all } = await loadSpecies();
  if (!all.length) return emptyLibrary();
  const texts = all.map((s) => plain([s.name, s.family, ...s.common_names, ...s.synonyms].join(" ")));
  const list = h("ul.tiles");
  const tally = h("p.soft", { role: "status" });
  const more = button(".centred", null, "Show more", () => filter(list.children.length + SHOWN));
  const search = h("input", {
    type: "search",
    placeholder: "Name, common name or family",
    "aria-label": "Search the species",
    oninput: () => filter(SHOWN),
  });

  function filter(limit) {
    const words = plain(search.value).split(/\s+/);
    const found = all.filter((_, i) => words.every((word) => texts[i].includes(word)));
    show(list, found.slice(0, limit).map(tile));
    more.hidden = found.length <= limit;
    const whole = count(all.length, "species", "species");
    tally.textContent = found.length === all.length ? `${whole} in this library` : `${found.length || "None"} of ${whole}`;
  }

  filter(SHOWN);
  const title = h("div.stack.tight", {}, h("h1", {}, "Species"), tally);
  return h("section.stack", {}, h("header.row.apart", {}, title, h("div.search", {}, icon("search"), search)), list, more);
}

export async function speciesView(id, caller) {
  const species = await get(`species/${id}`);
  const leaf = (reference) =>
    h("li.tile", {}, mounted(reference, `A leaf of ${species.name}`), h("span.soft.small", {}, reference.credit));
  const { element } = may(caller, "admin")
    ? await referenceList({ species_id: id })
    : await paged(h("ul.tiles"), `species/${id}/references`, {}, "references", leaf);
  const gbif = { href: `https://www.gbif.org/species/${species.gbif_key}`, rel: "noreferrer" };
  return h(
    "section.stack",
    {},
    h("a.back", { href: "#/species" }, icon("back"), "All species"),
    h(
      "header.stack.tight",
      {},
      h("h1", {}, h("span.latin", {}, species.name), species.authorship && [" ", h("small.soft", {}, species.authorship)]),
      species.common_names.length > 0 && h("p.lead", {}, species.common_names.join(", ")),
      species.synonyms.length > 0 && h("p.soft.small", {}, `Also known as ${species.synonyms.join(", ")}`),
      h(
        "p.row",
        {},
        species.family && h("span.chip.good", {}, species.family),
        h("span.chip", {}, count(species.references, "leaf", "leaves")),
        species.gbif_key && h("a.small", gbif, "On GBIF"),
      ),
    ),
    !may(caller, "admin") && !species.picture && h("p.card.soft", {}, "This species has no public picture."),
    element,
  );
}
