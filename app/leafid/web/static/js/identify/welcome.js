// What the Identify view shows before there is a photo: the invitation, or how to fill an empty library.

import { download } from "../core/api.js";
import { address, loadSpecies } from "../core/catalogue.js";
import { h, icon, show, svg } from "../core/dom.js";
import { ifUnreached } from "../core/failures.js";
import { chooser, PICTURES } from "../core/files.js";
import { count } from "../core/format.js";
import { action } from "../core/forms.js";
import { go } from "../core/router.js";
import { takePhotos } from "./choosing.js";
import { leafAddress, newLeaf, recentLeaves } from "./leaves.js";
import { thumbnail } from "./photo.js";
import { devicePosition, positionSwitch } from "./position.js";

const TIPS = [
  ["leaf", "A leaf or a twig", "Lay it flat on plain paper, or leave it on the plant."],
  ["frame", "Up close", "Fill the middle of the frame with one plant."],
  ["sun", "Even light", "Shade is better than sun or flash."],
];

const specimen = () =>
  svg("svg", { class: "specimen", "aria-hidden": "true" }, svg("use", { href: "#specimen" }));

export const tips = () =>
  h(
    "ul.tips",
    { "aria-label": "For a good photo" },
    TIPS.map(([name, title, text]) =>
      h("li", {}, icon(name), h("p", {}, h("b", {}, title), h("span.soft", {}, text))),
    ),
  );

async function libraryLeaf(pictures) {
  const picture = pictures[Math.floor(Math.random() * pictures.length)];
  return [{ file: new File([await download(address(picture))], "example.jpg"), example: true }];
}

function dropzone({ species, usesLocation }, onfiles) {
  const pictures = species.map(({ picture }) => picture).filter(Boolean);
  return h(
    "div.dropzone",
    {},
    specimen(),
    h(
      "div.choices",
      {},
      chooser(
        ".primary.touch-only",
        "camera",
        "Take a photo",
        { accept: "image/*", capture: "environment" },
        onfiles,
      ),
      chooser(".choose", "picture", "Choose photos", { accept: PICTURES, multiple: true }, onfiles),
    ),
    h(
      "p.soft.small",
      {},
      h("span.pointer-only", {}, "Or drop or paste them here. "),
      "Up to five photos of one plant. The library does not keep them.",
    ),
    h(
      "div.choices.extras",
      {},
      usesLocation && positionSwitch(devicePosition()),
      pictures.length > 0 &&
        action(".quiet", "leaf", "Try a library leaf", () => libraryLeaf(pictures).then(onfiles)),
    ),
  );
}

function start(photos) {
  const leaf = newLeaf({ photos, devicePosition: devicePosition() });
  leaf.identify();
  go(leaf.address);
}

export async function welcomeView() {
  const unseen = { species: [] }; // photos can be taken all the same, and wait for a signal
  const [library, [last]] = await Promise.all([
    loadSpecies().catch(ifUnreached(() => unseen)),
    recentLeaves(),
  ]);
  if (library !== unseen && !library.species.length) return emptyLibrary();
  const species = library === unseen ? "species" : count(library.species.length, "species", "species");
  const view = h("div.welcome");
  show(
    view,
    h(
      "header.stack.tight",
      {},
      h("h1", {}, "What leaf is this?"),
      h(
        "p.lead.soft",
        {},
        "Compare it with the ",
        h("a", { href: "#/species" }, species),
        " of this library.",
      ),
      last &&
        h(
          "a.last",
          { href: leafAddress(last.id) },
          h("span.thumb", {}, thumbnail(last.photos[0])),
          "Back to your last leaf",
        ),
    ),
    dropzone(
      library,
      takePhotos(view, () => [], start),
    ),
    tips(),
  );
  return view;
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
