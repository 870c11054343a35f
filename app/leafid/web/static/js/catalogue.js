// The library's species, and the pieces that show one.

import { get } from "./api.js";
import { field, h, icon, show } from "./dom.js";

/** Also refreshes the suggestions of every species field. */
export async function loadSpecies() {
  const { species, uses_location: usesLocation } = await get("species");
  show(document.getElementById("species-names"), species.map(({ name }) => h("option", { value: name })));
  return { species, usesLocation };
}

export const speciesField = (attributes, hint) =>
  field(
    "Species",
    { name: "species", list: "species-names", autocomplete: "off", spellcheck: "false", maxlength: 300, ...attributes },
    hint,
  );

// Relative, since the service's public address may not be the one that this page was opened at.
export const address = (picture) => picture.url.slice(picture.url.lastIndexOf("references/"));

export const mounted = (picture, alt = "") =>
  picture?.url
    ? h("img.mount", { loading: "lazy", src: address(picture), alt, title: picture.credit })
    : h("span.mount", {}, icon("leaf"));

export const alsoKnown = (species) => [species.common_names[0], species.family].filter(Boolean).join(" · ");
