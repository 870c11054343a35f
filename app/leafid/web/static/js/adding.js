// Adding many pictures at once, with progress.

import { fields, submit } from "./api.js";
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

/** A folder's name may be no species, and a name left in the field would label the whole folder. */
function confirmNames(jobs, proceed) {
  const counts = new Map();
  for (const { species } of jobs) counts.set(species, (counts.get(species) ?? 0) + 1);
  const rows = [...counts]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([species, n]) => h("div", {}, h("dt.latin", {}, species), h("dd", {}, n)));
  ask({
    title: `Add ${count(jobs.length, "picture")} under ${counts.size === 1 ? "this name" : "these names"}?`,
    action: "Add them",
    content: h("dl.ledger.scrolls", { tabindex: 0 }, rows),
    submit: proceed,
  });
}

export function addingView() {
  const name = speciesField({ placeholder: "Acer rubrum" }, "Leave it empty to name each species after its folder.");
  const input = name.querySelector("input");
  const problem = h("p.error", { role: "alert" });
  const progress = h("progress", { "aria-label": "Pictures sent" });
  const tally = h("p");
  const stop = button(".quiet", null, "Stop", () => (totals.asked -= waiting.splice(0).length));
  const refusals = h("ul.stack.tight.small");
  const report = h("div.card.stack.tight", { hidden: true }, h("div.row.apart", {}, tally, stop), progress, refusals);
  const added = h("ul.tiles");
  const waiting = [];
  const shown = new Set();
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
      } catch (error) {
        totals.refused++;
        refusals.append(h("li", {}, h("b.error", {}, `${job.file.name}: `), error.message));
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
    const jobs = chosen
      .filter(({ file, folder }) => !folder || PICTURE_NAME.test(file.name))
      .map(({ file, folder }) => ({ file, species: input.value.trim() || folder }));
    problem.textContent = "";
    if (!jobs.length) {
      problem.textContent = "There are no pictures in that folder.";
    } else if (jobs.some((job) => !job.species)) {
      problem.textContent = "Name the species first, then choose its pictures.";
      input.focus();
    } else if (chosen.some(({ folder }) => folder)) {
      confirmNames(jobs, () => enqueue(jobs));
    } else {
      enqueue(jobs);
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
