// Adding many pictures at once, with progress.

import { call, fields, submit } from "./api.js";
import { loadSpecies, speciesField } from "./catalogue.js";
import { button, h, show } from "./dom.js";
import { acceptDrops, chooser, PICTURES } from "./files.js";
import { count } from "./format.js";
import { ask } from "./forms.js";
import { announce } from "./notices.js";
import { referenceTile } from "./references.js";

const AT_ONCE = 3;
const ATTEMPTS = 4;
const PICTURE_NAME = /^[^.].*\.(jpe?g|jfif|png|webp|tiff?|bmp|hei[cf]|avif)$/i;

async function upload({ file, species }) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await submit("admin/references", fields({ species, image: file }));
    } catch (error) {
      if (!error.retryAfter || attempt === ATTEMPTS) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000 * error.retryAfter));
    }
  }
}

function ledger(jobs) {
  const counts = new Map();
  for (const { species } of jobs) counts.set(species, (counts.get(species) ?? 0) + 1);
  const rows = [...counts]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([species, n]) => h("div", {}, h("dt.latin", {}, species), h("dd", {}, n)));
  return h("dl.ledger.scrolls", { tabindex: 0 }, rows);
}

/** A name left in the field would label the whole folder. */
function confirmName(jobs, proceed) {
  const title = `Add ${count(jobs.length, "picture")} under this name?`;
  ask({ title, action: "Add them", content: ledger(jobs), submit: () => proceed(jobs) });
}

/** The service says which level of folders names the species. In doubt the curator has to choose. */
async function confirmFolders(pictures, proceed) {
  const folders = [...new Set(pictures.map(({ folder }) => folder))];
  const { species_level: evident, levels } = await call("POST", "admin/folders", { json: { folders } });
  const outcome = h("div.stack.tight");
  let jobs = [];

  function showOutcome() {
    const names = levels.find(({ level }) => String(level) === choice.value)?.species;
    const speciesOf = new Map(folders.map((folder, at) => [folder, names?.[at]]));
    jobs = pictures.map(({ file, folder }) => ({ file, species: speciesOf.get(folder) })).filter((job) => job.species);
    const left = pictures.length - jobs.length;
    if (!names) show(outcome, h("p", {}, "It is in doubt which folders name the species. Choose them."));
    else show(outcome, ledger(jobs), left > 0 && h("p", {}, `Left out, in no species’ folder: ${count(left, "picture")}.`));
  }

  const choice = h(
    "select",
    { required: true, onchange: showOutcome },
    evident === null && h("option", { value: "" }, "Choose…"),
    levels.map(({ level, examples }) => h("option", { value: level, selected: level === evident }, examples)),
  );
  showOutcome();
  ask({
    title: `Add ${count(pictures.length, "picture")} under these names?`,
    action: "Add them",
    content: [h("label.field", {}, "Folders that name the species", choice), outcome],
    submit: () => proceed(jobs),
  });
}

export function addingView() {
  const name = speciesField({ placeholder: "Acer rubrum" }, "Leave it empty to name each species after its folder.");
  const input = name.querySelector("input");
  const problem = h("p.error", { role: "alert" });
  const progress = h("progress", { "aria-label": "Pictures sent" });
  const tally = h("p");
  const stop = button(".quiet", null, "Stop", () => (totals.asked -= waiting.splice(0).length));
  const remarks = h("ul.stack.tight.small");
  const report = h("div.card.stack.tight", { hidden: true }, h("div.row.apart", {}, tally, stop), progress, remarks);
  const added = h("ul.tiles");
  const waiting = [];
  const shown = new Set();
  const told = new Set();
  const totals = { asked: 0, added: 0, known: 0, refused: 0 };
  let running = 0;

  const warnOnLeaving = (event) => event.preventDefault();

  function showProgress() {
    const done = totals.added + totals.known + totals.refused;
    Object.assign(progress, { max: totals.asked, value: done });
    const parts = [
      `${count(totals.added, "picture")} added`,
      totals.known && `${totals.known} already there`,
      totals.refused && `${totals.refused} not usable`,
    ];
    show(tally, h("b", {}, running ? `${done} of ${totals.asked}: ` : "Done: "), parts.filter(Boolean).join(", "));
    [report.hidden, stop.hidden] = [false, !running];
  }

  async function work() {
    running++;
    for (let job; (job = waiting.shift()); showProgress()) {
      try {
        const { created, record } = await upload(job);
        totals[created ? "added" : "known"]++;
        if (!shown.has(record.id)) added.append(referenceTile(record));
        shown.add(record.id);
        for (const notice of record.notices) {
          if (!told.has(notice)) remarks.append(h("li", {}, notice));
          told.add(notice);
        }
      } catch (error) {
        totals.refused++;
        remarks.append(h("li", {}, h("b.error", {}, `${job.file.name}: `), error.message));
      }
    }
    if (--running) return;
    showProgress();
    announce(tally.textContent);
    removeEventListener("beforeunload", warnOnLeaving);
    loadSpecies().catch(() => {}); // only the suggestions would be stale
  }

  function enqueue(jobs) {
    for (const job of jobs) waiting.push(job);
    totals.asked += jobs.length;
    addEventListener("beforeunload", warnOnLeaving);
    while (running < AT_ONCE && waiting.length) work();
    showProgress();
  }

  function start(chosen) {
    const species = input.value.trim();
    const pictures = chosen.filter(({ file, folder }) => !folder || PICTURE_NAME.test(file.name));
    const jobs = pictures.map(({ file }) => ({ file, species }));
    problem.textContent = "";
    if (!pictures.length) {
      problem.textContent = "There are no pictures in that folder.";
    } else if (species && chosen.some(({ folder }) => folder)) {
      confirmName(jobs, enqueue);
    } else if (species) {
      enqueue(jobs);
    } else if (pictures.every(({ folder }) => folder)) {
      confirmFolders(pictures, enqueue).catch((error) => (problem.textContent = error.message));
    } else {
      problem.textContent = "Name the species first, then choose its pictures.";
      input.focus();
    }
  }

  const zone = h(
    "div.dropzone",
    {},
    h(
      "div.choices",
      {},
      chooser(".primary", "picture", "Choose pictures", { accept: PICTURES, multiple: true }, start),
      chooser("", "folder", "Choose a folder", { webkitdirectory: true }, start),
    ),
    h("p.soft.small", {}, h("span.pointer-only", {}, "Or drop them here. "), "One species to a picture: a leaf, a twig or foliage. Check each below."),
  );
  acceptDrops(zone, start);
  return h("div.stack", {}, h("div.card.adding", {}, h("div.stack.tight", {}, name, problem), zone), report, added);
}
