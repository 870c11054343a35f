// A curator's view of references: each with its mask, to relabel, hide, publish, delete or restore.

import { call, download } from "./api.js";
import { loadSpecies, speciesField } from "./catalogue.js";
import { button, h, show } from "./dom.js";
import { ask, openDialog } from "./forms.js";
import { toast } from "./notices.js";
import { paged } from "./paging.js";

const WITHHELD = { hidden: "Hidden from the public", doubtful: "In doubt, so not public", outdated: "Not public until it is made again" };

/** An `<img>` cannot send the key, so the picture is fetched, once it comes into view. */
export function privatePicture(path, alt) {
  const image = h("img.frame", { alt, onload: () => URL.revokeObjectURL(image.src) });
  const watcher = new IntersectionObserver(
    async (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      const blob = await download(path).catch(() => null); // then the text stands in for it
      if (blob) image.src = URL.createObjectURL(blob);
    },
    { rootMargin: "400px" },
  );
  watcher.observe(image);
  return image;
}

export function referenceTile(first) {
  const path = `admin/references/${first.id}`;
  const name = first.filename?.split("/").at(-1) || `Picture ${first.id}`;
  const framed = () => privatePicture(`${path}/frame`, `${name}, with the outline that was found`);
  const cutOut = () => privatePicture(`${path}/cutout`, `${name}, cut out for the public`);
  const picture = button(".zoom", null, first.picture === "doubtful" ? cutOut() : framed(), enlarge);
  const tile = h("li.tile");

  function enlarge() {
    const close = button(".centred", null, "Close", () => dialog.close());
    const dialog = openDialog("dialog.wide", name, h("div.stack", {}, h("div.pair", {}, framed(), cutOut()), close));
  }

  function relabel(reference) {
    ask({
      title: "Relabel this picture",
      action: "Save",
      content: speciesField({ required: true, value: reference.species }),
      async submit({ species }) {
        const relabelled = await call("PATCH", path, { json: { species } });
        update(relabelled, "Relabelled.");
        await loadSpecies();
      },
    });
  }

  async function setVisibility(visibility, message, undo) {
    update(await call("PATCH", path, { json: { visibility } }), message, undo);
  }

  const hide = ({ visibility }) => setVisibility("hidden", "Hidden.", () => setVisibility(visibility, "Undone."));

  function publish() {
    ask({
      title: "Publish this picture?",
      action: "Publish",
      content: [cutOut(), h("p.soft", {}, "Everyone will see it as it is here. Check that it shows no label and no person.")],
      submit: () => setVisibility("published", "Published."),
    });
  }

  async function remove(reference) {
    await call("DELETE", path);
    update({ ...reference, state: "deleted" }, "Deleted.", () => restore(reference));
  }

  async function restore(reference) {
    await call("POST", `${path}/restore`);
    update({ ...reference, state: "active" }, "Restored.");
  }

  function update(reference, message, undo) {
    draw(reference);
    toast(message, undo);
    setTimeout(() => tile.querySelector(".actions button").focus({ preventScroll: true })); // after a dialog has closed
  }

  function draw(reference) {
    const deleted = reference.state === "deleted";
    const action = (selector, label, run) =>
      button(selector, null, label, () => run(reference)?.catch((error) => toast(error.message)), {
        "aria-label": `${label} ${name}`,
      });
    tile.classList.toggle("deleted", deleted);
    show(
      tile,
      picture,
      h("span.latin", {}, reference.species),
      h("span.soft.small.clipped", { title: name }, name),
      !deleted && h("span.soft.small", {}, WITHHELD[reference.picture]),
      reference.notices?.map((notice) => h("span.small", {}, notice)),
      reference.problem && h("span.error.small", {}, `Not searched: ${reference.problem}`),
      h(
        "span.actions",
        {},
        deleted
          ? action(".quiet", "Restore", restore)
          : [
              action(".quiet", "Relabel", relabel),
              action(".quiet.danger", "Delete", remove),
              ["hidden", "doubtful"].includes(reference.picture) && action(".quiet", "Publish", publish),
              reference.picture !== "hidden" && action(".quiet", "Hide", hide),
            ],
      ),
    );
  }

  draw(first);
  return tile;
}

export const referenceList = (query) => paged(h("ul.tiles"), "admin/references", query, "references", referenceTile);
