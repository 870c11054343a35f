// The page of one species, for a visitor or for a curator.

import { may } from "../core/access.js";
import { get } from "../core/api.js";
import { credited, latin, loadSpecies, mounted } from "../core/catalogue.js";
import { button, h, icon, show } from "../core/dom.js";
import { ifUnreached } from "../core/failures.js";
import { count } from "../core/format.js";
import { display } from "../core/forms.js";
import { paged } from "../core/paging.js";
import { getOrSeen } from "../core/seen.js";
import { referenceList } from "../manage/references.js";
import { speciesControls } from "./editing.js";
import { listAddress } from "./list.js";
import { loadMerges, mergeList } from "./merging.js";

const outside = (href, label) => h("a.small", { href, target: "_blank", rel: "noreferrer" }, label);

const about = (species) => [
  h("h1", {}, latin(species.name), species.authorship && [" ", h("small.soft", {}, species.authorship)]),
  species.common_names.length > 0 && h("p.lead", {}, species.common_names.join(", ")),
  species.synonyms.length > 0 && h("p.soft.small", {}, `Also known as ${species.synonyms.join(", ")}`),
  h(
    "p.row",
    {},
    species.family && h("span.chip.good", {}, species.family),
    h("span.chip", {}, count(species.references, "leaf", "leaves")),
    species.link && outside(species.link, "Read more"),
    species.gbif_key && outside(`https://www.gbif.org/species/${species.gbif_key}`, "On GBIF"),
  ),
  species.description && h("p.prose", {}, species.description),
  species.where_it_grows && h("p.prose", {}, h("b", {}, "Where it grows: "), species.where_it_grows),
];

const frame = (...content) =>
  h("section.stack", {}, h("a.back", { href: listAddress() }, icon("back"), "All species"), content);

async function curatorView(id) {
  const path = `admin/species/${id}`;
  const header = h("header.stack.tight");
  const unlisted = h("p.note", {}, "It has no pictures, so visitors do not see it and no answer names it.");
  async function update() {
    const species = await get(path);
    show(header, about(species), speciesControls(species), !species.references && unlisted);
  }
  const [{ element }, merges] = await Promise.all([
    referenceList({ species_id: id }, update),
    loadMerges(),
    update(),
    loadSpecies(),
  ]);
  return frame(header, mergeList(merges.filter(({ into }) => String(into) === id)), element);
}

/** Without a signal, the list of species has all but the further pictures. */
async function fromList(id, error) {
  const { species } = await loadSpecies();
  return species.find((one) => String(one.id) === id) ?? Promise.reject(error);
}

async function visitorView(id) {
  const species = await getOrSeen(`species/${id}`).catch(ifUnreached((error) => fromList(id, error)));
  const alt = `A leaf of ${species.name}`;
  function item(picture) {
    const enlarge = () => display(latin(species.name), credited(picture, alt), { wide: false });
    const zoom = button(".zoom", "search", mounted(picture, alt), enlarge, {
      "aria-label": `Enlarge: ${alt}`,
    });
    return h("li.tile", {}, zoom, h("span.soft.small", {}, picture.credit));
  }
  const list = h("ul.tiles.large");
  const onePicture = () => ({ element: h("ul.tiles.large", {}, species.picture && item(species.picture)) });
  const pictures = { path: `species/${id}/references`, name: "references", item, read: getOrSeen };
  const { element } = await paged(list, pictures).catch(ifUnreached(onePicture));
  const none = !species.picture && h("p.card.soft", {}, "This species has no public picture.");
  return frame(h("header.stack.tight", {}, about(species)), none, element);
}

export async function speciesView(id) {
  try {
    return await (may("admin") ? curatorView(id).catch(ifUnreached(() => visitorView(id))) : visitorView(id));
  } catch (error) {
    if (![404, 422].includes(error.status)) throw error;
    const why = "It may have been merged into another, or have no pictures any more.";
    return frame(h("h1", {}, "This species is not listed"), h("p.soft", {}, why));
  }
}
