// The Add tab. It is kept while the curator looks elsewhere, since its uploads go on.

import { get } from "../core/api.js";
import { knownSpecies, speciesField } from "../core/catalogue.js";
import { h, show } from "../core/dom.js";
import { acceptDrops, chooser, PICTURES } from "../core/files.js";
import { announce } from "../core/notices.js";
import { Batch } from "./batch.js";
import { nameJobs } from "./folders.js";
import { referenceTile } from "./references.js";
import { batchReport } from "./report.js";

const IDS_A_REQUEST = 200;

let tab = null;

function dropzone(onfiles) {
  const zone = h(
    "div.dropzone",
    {},
    h(
      "div.choices",
      {},
      chooser(".primary", "picture", "Choose pictures", { accept: PICTURES, multiple: true }, onfiles),
      chooser("", "folder", "Choose a folder", { webkitdirectory: true }, onfiles),
    ),
    h(
      "p.soft.small",
      {},
      h("span.pointer-only", {}, "Or drop them here. "),
      "One species to a picture: a leaf, a twig or foliage. Check each below.",
    ),
  );
  acceptDrops(zone, onfiles);
  return zone;
}

function addingTab() {
  const name = speciesField(
    { placeholder: "Acer rubrum" },
    "Leave it empty to name each species after its folder.",
  );
  const problem = h("p.error", { role: "alert" });
  const [results, list] = [h("div.stack"), h("ul.tiles")];
  const tiles = new Map();
  let batch = null;

  function showTile(record) {
    const tile = referenceTile(record);
    if (tiles.has(record.id)) tiles.get(record.id).replaceWith(tile);
    else list.append(tile);
    tiles.set(record.id, tile);
  }

  function newBatch() {
    const report = batchReport();
    tiles.clear();
    show(list);
    show(results, report.element, list);
    return new Batch((record) => {
      const tally = report.update(batch, record);
      if (record) showTile(record);
      if (batch.left) return;
      announce(tally);
      knownSpecies({ fresh: true });
    });
  }

  /** Files that are chosen while others are on their way count with those. */
  function enqueue(jobs, skipped) {
    if (!batch?.left) batch = newBatch();
    batch.add(jobs, skipped);
  }

  function start(chosen) {
    problem.textContent = "";
    nameJobs(chosen, name.control.value.trim(), enqueue).catch((error) => {
      problem.textContent = error.message;
      name.control.focus();
    });
  }

  /** The pictures may have been changed in another view. */
  async function updateTiles() {
    for (const ids = [...tiles.keys()]; ids.length;) {
      const asked = ids.splice(0, IDS_A_REQUEST);
      const { references } = await get(`admin/references?ids=${asked}&limit=${IDS_A_REQUEST}`);
      references.forEach(showTile);
      for (const deleted of asked.filter((id) => !references.some((one) => one.id === id))) {
        tiles.get(deleted)?.remove();
        tiles.delete(deleted);
      }
    }
  }

  const element = h(
    "div.stack",
    {},
    h("div.card.adding", {}, h("div.stack.tight", {}, name, problem), dropzone(start)),
    results,
  );
  return { element, updateTiles, abandon: () => batch?.abandon() };
}

export async function addingView() {
  const { element, updateTiles } = (tab ??= addingTab());
  await updateTiles();
  return element;
}

addEventListener("keylost", () => {
  tab?.abandon();
  tab = null;
});
