// What the Identify view shows before there is a photo: the invitation, or how to fill an empty library.

import { h, icon, svg } from "./dom.js";
import { chooser, PICTURES } from "./files.js";
import { count } from "./format.js";

const TIPS = [
  ["leaf", "One leaf", "Lay it flat on plain paper."],
  ["frame", "All of it", "Fill the frame, from straight above."],
  ["sun", "Even light", "Shade is better than sun or flash."],
];

const specimen = () => svg("svg", { class: "specimen", "aria-hidden": "true" }, svg("use", { href: "#specimen" }));

export const tips = () =>
  h(
    "ul.tips",
    { "aria-label": "For a good photo" },
    TIPS.map(([name, title, text]) => h("li", {}, icon(name), h("p", {}, h("b", {}, title), h("span.soft", {}, text)))),
  );

export function invitation(species, onfiles, locationSwitch) {
  const leaves = species.reduce((sum, { references }) => sum + references, 0);
  const library = h("a", { href: "#/species" }, count(species.length, "species", "species"));
  return h(
    "div.welcome",
    {},
    h(
      "header.stack.tight",
      {},
      h("h1", {}, "What leaf is this?"),
      h("p.lead.soft", {}, "Compare it with ", library, `, known from ${count(leaves, "leaf", "leaves")}.`),
    ),
    h(
      "div.dropzone",
      {},
      specimen(),
      h(
        "div.choices",
        {},
        chooser(".primary.touch-only", "camera", "Take a photo", { accept: "image/*", capture: "environment" }, onfiles),
        chooser(".choose", "picture", "Choose photos", { accept: PICTURES, multiple: true }, onfiles),
      ),
      h(
        "p.soft.small",
        {},
        h("span.pointer-only", {}, "Or drop or paste them here. "),
        "Up to five photos of one plant. They are not kept.",
      ),
      locationSwitch,
    ),
    tips(),
  );
}

export const emptyLibrary = () =>
  h(
    "section.card.narrow.stack.empty",
    {},
    specimen(),
    h("h1", {}, "The library is empty"),
    h(
      "p.soft",
      {},
      "leafid names a leaf by comparing it with pictures of your own species. ",
      "One picture of a species is enough to start, and five or more work better. There is no training step.",
    ),
    h("a.button.primary", { href: "#/manage" }, icon("plus"), "Add pictures"),
    h(
      "p.soft.small",
      {},
      "Or, on the server, run ",
      h("code", {}, "leafid import FOLDER"),
      " on a folder that holds one folder of pictures for each species.",
    ),
  );
