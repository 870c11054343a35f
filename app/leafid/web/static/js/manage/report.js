// What became of a batch's files, and what can be done about those that were not added.

import { button, h, show } from "../core/dom.js";
import { count } from "../core/format.js";

// Each outcome besides `added`: its words in the tally, and the title of its list if it has one.
const OUTCOMES = {
  known: ["already there"],
  relabelled: ["relabelled before", "Relabelled by a curator, and left so"],
  deleted: ["deleted before", "Deleted by a curator, and left so"],
  refused: ["not usable", "Not usable"],
  skipped: ["left out", "Left out"],
  unsent: ["not sent", "Not sent"],
};

function tallyOf({ outcomes, left, stopped }) {
  const { skipped, unsent, ...tried } = outcomes;
  const done = Object.values(tried).reduce((sum, jobs) => sum + jobs.length, 0);
  const asked = done + unsent.length + left;
  const whileRunning = stopped ? "Stopping" : `${done} of ${asked}`;
  const state = left ? whileRunning : unsent.length ? "Stopped" : "Done";
  const others = Object.entries(OUTCOMES).map(
    ([name, [words]]) => outcomes[name].length && `${outcomes[name].length} ${words}`,
  );
  return {
    done,
    asked,
    state,
    parts: [`${count(outcomes.added.length, "picture")} added`, ...others.filter(Boolean)],
  };
}

function fileList(batch, name, title) {
  const jobs = batch.outcomes[name];
  const revive = (job) =>
    button(".quiet", null, "Add it again", () => batch.add([Object.assign(job, { revive: true })]));
  const row = (job) =>
    h("li", {}, h("b", {}, job.path), job.why && `: ${job.why}`, name === "deleted" && revive(job));
  const list = h("ul.stack.tight.small.scrolls", { tabindex: 0, "aria-label": title }, jobs.map(row));
  return h("details", { open: true }, h("summary", {}, `${title}: ${jobs.length}`), list);
}

export function batchReport() {
  const [tally, lists, notices] = [h("p"), h("div.stack.tight"), h("ul.stack.tight.small")];
  const progress = h("progress", { "aria-label": "Pictures sent" });
  const [stop, resume] = [h("button.quiet", {}, "Stop"), h("button.primary", {}, "Send the rest")];
  const element = h(
    "div.card.stack.tight",
    { hidden: true },
    h("div.row.apart", {}, tally, stop, resume),
    progress,
    notices,
    lists,
  );
  const told = new Set();

  /** The lists are drawn only at the end, since a batch may have thousands of files. */
  function update(batch, record) {
    const { done, asked, state, parts } = tallyOf(batch);
    show(tally, h("b", {}, `${state}: `), parts.join(", "));
    Object.assign(progress, { max: asked || 1, value: done });
    Object.assign(stop, { hidden: !batch.left || batch.stopped, onclick: () => batch.stop() });
    Object.assign(resume, { hidden: state !== "Stopped", onclick: () => batch.add(batch.outcomes.unsent) });
    for (const notice of record?.notices ?? []) {
      if (!told.has(notice)) notices.append(h("li", {}, notice));
      told.add(notice);
    }
    const listed = Object.entries(OUTCOMES).filter(
      ([name, [, title]]) => title && batch.outcomes[name].length,
    );
    show(lists, !batch.left && listed.map(([name, [, title]]) => fileList(batch, name, title)));
    element.hidden = false;
    return tally.textContent;
  }

  return { element, update };
}
