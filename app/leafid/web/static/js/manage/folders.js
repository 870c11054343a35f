// From chosen files to jobs: which are pictures, and under which names. The curator confirms a folder's
// names.

import { call } from "../core/api.js";
import { latin } from "../core/catalogue.js";
import { choiceField, facts, h, show } from "../core/dom.js";
import { count } from "../core/format.js";
import { ask } from "../core/forms.js";

// A name without a suffix may be a picture too: the service goes by the bytes.
const PICTURE_NAME = /^[^.]+$|\.(jpe?g?|jfif|mpo|png|webp|tiff?|bmp|hei[cf]|hif|avif)$/i;
const HIDDEN_PATH = /\/(\.|@eaDir\/|__MACOSX\/)/i;
const TABLE_NAME = /\.(csv|tsv|xlsx)$/i;

function sortOut(chosen) {
  const [pictures, others] = [[], []];
  for (const { file, folder } of chosen) {
    const path = folder ? `${folder}/${file.name}` : file.name;
    if (HIDDEN_PATH.test(path)) others.push({ path, why: "It is a hidden file." });
    else if (folder && !PICTURE_NAME.test(file.name)) others.push({ path, why: "It is no picture." });
    else pictures.push({ file, folder, path });
  }
  return { pictures, others };
}

function summary(jobs, skipped) {
  const counts = new Map();
  for (const { species } of jobs) counts.set(species, (counts.get(species) ?? 0) + 1);
  const rows = [...counts].sort(([a], [b]) => a.localeCompare(b)).map(([species, n]) => [latin(species), n]);
  const table = skipped.find(({ path }) => TABLE_NAME.test(path));
  return [
    h("div.scrolls", { tabindex: 0, role: "group", "aria-label": "Species" }, facts("dl.ledger", rows)),
    skipped.length > 0 &&
      h("p", {}, `Left out, as no picture or in no species’ folder: ${count(skipped.length, "file")}.`),
    table &&
      h(
        "p.note.warn",
        {},
        `${table.path} is not read here. To use a manifest, run “leafid import” on the server.`,
      ),
  ];
}

/** A name left in the field would label the whole folder. */
function confirmName(jobs, others, proceed) {
  const title = `Add ${count(jobs.length, "picture")} under this name?`;
  ask({ title, action: "Add them", content: summary(jobs, others), submit: () => proceed(jobs, others) });
}

/** The service says which level of folders names the species. In doubt the curator has to choose. */
async function confirmFolders(pictures, others, proceed) {
  const folders = [...new Set(pictures.map(({ folder }) => folder))];
  const { species_level: evident, levels } = await call("POST", "admin/folders", { json: { folders } });
  const outcome = h("div.stack.tight");
  let [jobs, skipped] = [[], []];

  function showOutcome() {
    const names = levels.find(({ level }) => String(level) === choice.control.value)?.species;
    const speciesOf = new Map(folders.map((folder, at) => [folder, names?.[at]]));
    const named = pictures.map((picture) => ({ ...picture, species: speciesOf.get(picture.folder) }));
    const unnamed = named
      .filter(({ species }) => !species)
      .map(({ path }) => ({ path, why: "It is in no species’ folder." }));
    [jobs, skipped] = [named.filter(({ species }) => species), [...unnamed, ...others]];
    show(
      outcome,
      names
        ? summary(jobs, skipped)
        : h("p", {}, "It is in doubt which folders name the species. Choose them."),
    );
  }

  const choices = [
    ...(evident === null ? [["", "Choose…"]] : []),
    ...levels.map(({ level, examples }) => [level, examples]),
  ];
  const choice = choiceField(
    "Folders that name the species",
    { required: true, value: evident, onchange: showOutcome },
    choices,
  );
  showOutcome();
  ask({
    title: `Add ${count(pictures.length, "picture")} under these names?`,
    action: "Add them",
    content: [choice, outcome],
    submit: () => proceed(jobs, skipped),
  });
}

/** Calls `proceed(jobs, skipped)` once the names are settled, or throws what the curator has to do first. */
export async function nameJobs(chosen, species, proceed) {
  const { pictures, others } = sortOut(chosen);
  const jobs = pictures.map((picture) => ({ ...picture, species }));
  if (!pictures.length) throw new Error("There are no pictures in that folder.");
  if (species)
    return chosen.some(({ folder }) => folder) ? confirmName(jobs, others, proceed) : proceed(jobs, others);
  if (pictures.every(({ folder }) => folder)) return confirmFolders(pictures, others, proceed);
  throw new Error("Name the species first, then choose its pictures.");
}
