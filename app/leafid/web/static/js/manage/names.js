// The Names tab: every species, also those without pictures, and the merges. A species' own page changes it.

import { get } from "../core/api.js";
import { speciesLink } from "../core/catalogue.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { searchable } from "../species/list.js";
import { loadMerges, mergeList } from "../species/merging.js";

const item = ({ id, name, synonyms, references }) =>
  h(
    "li.entry",
    {},
    h(
      "div.stack.tight",
      {},
      speciesLink(id, name),
      synonyms.length > 0 && h("span.soft.small", {}, synonyms.join(", ")),
    ),
    h(references ? "span.chip" : "span.chip.warn", {}, count(references, "picture")),
  );

export async function namesView() {
  const [{ species }, merges] = await Promise.all([get("admin/species"), loadMerges()]);
  const title = h("p", {}, "Open a species to edit, rename or merge it.");
  return h(
    "div.stack",
    {},
    searchable(species, { title, list: h("ul.card.entries"), item }),
    merges.length > 0 && [h("h2", {}, "Merges"), mergeList(merges, species)],
  );
}
