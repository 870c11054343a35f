// What the Identify view shows before there is a photo: the invitation, or how to fill an empty library.

import { download } from "./api.js";
import { address } from "./catalogue.js";
import { button, h, icon, svg } from "./dom.js";
import { chooser, PICTURES } from "./files.js";
import { count } from "./format.js";
import { toast } from "./notices.js";

const TIPS = [
  ["leaf", "A leaf or a twig", "Lay it flat on plain paper, or leave it on the plant."],
  ["frame", "Up close", "Fill the middle of the frame with one plant."],
  ["sun", "Even light", "Shade is better than sun or flash."],
];

const specimen = () => svg("svg", { class: "specimen", "aria-hidden": "true" }, svg("use", { href: "#specimen" }));

export const tips = () =>
  h(
    "ul.tips",
    { "aria-label": "For a good photo" },
    TIPS.map(([name, title, text]) => h("li", {}, icon(name), h("p", {}, h("b", {}, title), h("span.soft", {}, text)))),
  );

async function libraryLeaf(pictures) {
  const picture = pictures[Math.floor(Math.random() * pictures.length)];
  return [{ file: new File([await download(address(picture))], "example.jpg"), example: true }];
}

export function invitation(species, onfiles, locationSwitch) {
  const pictures = species.map(({ picture }) => picture).filter(Boolean);
  const tryOne = () => libraryLeaf(pictures).then(onfiles, (error) => toast(error.message));
  const library = h("a", { href: "#/species" }, count(species.length, "species", "species"));
  return h(
    "div.welcome",
    {},
    h(
      "header.stack.tight",
      {},
      h("h1", {}, "What leaf is this?"),
      h("p.lead.soft", {}, "Compare it with the ", library, " of this library."),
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
      h("div.choices.extras", {}, locationSwitch, pictures.length > 0 && button(".quiet", "leaf", "Try a library leaf", tryOne)),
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
