// The library's species, and the pieces that show one.

import { field, h, icon, show } from "./dom.js";
import { getOrSeen } from "./seen.js";

let latest = null;

/** Also refreshes the suggestions of every species field. */
export async function loadSpecies() {
  const { species, uses_location: usesLocation } = await getOrSeen("species");
  show(
    document.getElementById("species-names"),
    species.map(({ name }) => h("option", { value: name })),
  );
  return (latest = { species, usesLocation });
}

/** For what only suggests or decorates: the list as it was last loaded, or null if it cannot be. */
export const knownSpecies = async ({ fresh = false } = {}) =>
  (!fresh && latest) || loadSpecies().catch(() => latest);

export const speciesField = (attributes, hint) =>
  field(
    "Species",
    {
      name: "species",
      list: "species-names",
      autocomplete: "off",
      spellcheck: "false",
      maxlength: 300,
      ...attributes,
    },
    hint,
  );

export const latin = (name) => h("span.latin", {}, name);

export const speciesLink = (id, name) => h("a.latin", { href: `#/species/${id}` }, name);

// Relative, since the service's public address may not be the one that this page was opened at.
export const address = (picture) => picture.url.slice(picture.url.lastIndexOf("references/"));

/** A public picture. A leaf's icon stands in for one that is withheld, or that does not load. */
export function mounted(picture, alt = "") {
  const blank = h("span.mount", {}, icon("leaf"));
  const onerror = ({ target }) => target.replaceWith(blank);
  return picture?.url
    ? h("img.mount", { loading: "lazy", src: address(picture), alt, title: picture.credit, onerror })
    : blank;
}

export const credited = (picture, alt) =>
  h(
    "figure.stack.tight",
    {},
    mounted(picture, alt),
    picture.credit && h("figcaption.soft.small", {}, picture.credit),
  );

export const alsoKnown = (species) => [species.common_names[0], species.family].filter(Boolean).join(" · ");
