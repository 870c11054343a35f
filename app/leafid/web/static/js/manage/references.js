// A curator's tile of a reference, with all that can be done to it. It always shows the service's last
// answer.

import { call } from "../core/api.js";
import { knownSpecies, speciesField, speciesLink } from "../core/catalogue.js";
import { h, show } from "../core/dom.js";
import { action, ask } from "../core/forms.js";
import { toast, toastError } from "../core/notices.js";
import { paged } from "../core/paging.js";
import { refresh } from "../core/router.js";
import { askDetails } from "./details.js";
import { enlargeable, privatePicture } from "./private-pictures.js";

const WITHHELD = {
  hidden: "Hidden from the public",
  doubtful: "In doubt, so not public",
  outdated: "Not public until it is made again",
};

export const PURGE_WARNING = "Purging erases a picture and its details for good. It cannot be undone.";

/** `onchange` is called after each change, and may return a promise. */
export function referenceTile(reference, onchange) {
  const path = `admin/references/${reference.id}`;
  const name = reference.filename?.split("/").at(-1) || `Picture ${reference.id}`;
  const picture = enlargeable(path, reference.picture === "doubtful" ? "cutout" : "frame", name);
  const tile = h("li.tile");

  function follow(answer, message, undo) {
    reference = answer;
    toast(message, undo);
    if (!tile.isConnected) return refresh(); // undone from another view
    draw();
    onchange?.()?.catch(toastError);
    // After a dialog has closed.
    setTimeout(() => tile.querySelector(".actions button").focus({ preventScroll: true }));
  }

  async function change(json, message) {
    const before = Object.fromEntries(Object.keys(json).map((field) => [field, reference[field]]));
    const undo = async () => follow(await call("PATCH", path, { json: before }), "Undone.");
    follow(await call("PATCH", path, { json }), message, undo);
  }

  function relabel() {
    ask({
      title: "Relabel this picture",
      action: "Save",
      content: speciesField({ required: true, value: reference.species }),
      submit: ({ species }) =>
        change({ species }, "Relabelled.").then(() => void knownSpecies({ fresh: true })),
    });
  }

  function publish() {
    const caution = h(
      "p.soft",
      {},
      "Everyone will see it as it is here. Check that it shows no label and no person.",
    );
    ask({
      title: "Publish this picture?",
      action: "Publish",
      content: [privatePicture(path, "cutout", name), caution],
      submit: () => change({ visibility: "published" }, "Published."),
    });
  }

  function purge() {
    ask({
      title: `Purge ${name}?`,
      action: "Purge",
      content: h("p.soft", {}, PURGE_WARNING),
      async submit() {
        await call("POST", `${path}/purge`);
        tile.remove();
        toast("Purged.");
        await onchange?.();
      },
    });
  }

  const details = () => askDetails(reference, name, (changes) => change(changes, "Saved."));
  const hide = () => change({ visibility: "hidden" }, "Hidden.");
  const restore = async () => follow(await call("POST", `${path}/restore`), "Restored.");
  const remove = async () => follow(await call("DELETE", path), "Deleted.", restore);

  function draw() {
    const {
      id,
      species,
      species_id: speciesId,
      specimen_id: accession,
      state,
      picture: shown,
      notices,
      problem,
    } = reference;
    const deleted = state === "deleted";
    const offer = (label, work, tone = "") =>
      action(`.quiet${tone}`, null, label, work, { "aria-label": `${label} ${name}` });
    const whileActive = () => [
      offer("Relabel", relabel),
      offer("Details", details),
      ["hidden", "doubtful"].includes(shown) && offer("Publish", publish),
      shown !== "hidden" && offer("Hide", hide),
      offer("Delete", remove, ".danger"),
    ];
    tile.classList.toggle("deleted", deleted);
    show(
      tile,
      picture,
      speciesLink(speciesId, species),
      h("span.soft.small", {}, [`No. ${id}`, accession].filter(Boolean).join(" · ")),
      h("span.soft.small.clipped", { title: reference.filename }, name),
      !deleted && h("span.soft.small", {}, WITHHELD[shown]),
      notices.map((notice) => h("span.small", {}, notice)),
      problem && h("span.error.small", {}, `Not searched: ${problem}`),
      h(
        "span.actions",
        {},
        deleted ? [offer("Restore", restore), offer("Purge", purge, ".danger")] : whileActive(),
      ),
    );
  }

  draw();
  return tile;
}

export const referenceList = (query, onchange) =>
  paged(h("ul.tiles"), {
    path: "admin/references",
    query,
    name: "references",
    item: (one) => referenceTile(one, onchange),
  });
