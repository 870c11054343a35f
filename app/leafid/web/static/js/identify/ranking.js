// An answer's species with their scores, and how it came about.

import { alsoKnown, latin, mounted } from "../core/catalogue.js";
import { button, h, icon } from "../core/dom.js";
import { duration, percent } from "../core/format.js";

const LOCATIONS = { nearby: "Recorded nearby", elsewhere: "Not recorded nearby" };
const LOOKS = { shape: "shape", texture: "texture", combined: "overall look" };

function occurrenceNote(result) {
  const words = LOCATIONS[result.location?.records];
  if (!words) return null;
  const moved = percent(result.visual_score) !== percent(result.score);
  return h(
    "span.row.small.soft",
    {},
    h(result.location.records === "nearby" ? "span.chip.good" : "span.chip", {}, icon("pin"), words),
    moved && `${percent(result.visual_score)} from the photo alone`,
  );
}

function scoreLines(name, score, detail) {
  const bar = h("span");
  bar.style.width = `${100 * score}%`;
  return [
    h("span.line", {}, name, h("b.score", {}, percent(score))),
    h("span.soft.small", {}, detail),
    h("span.bar", {}, bar),
  ];
}

function candidate(result, oncompare) {
  const picture = mounted(result.reference);
  const enlarge = { "aria-label": `Compare with ${result.species}` };
  return h(
    "li.candidate",
    {},
    result.reference.url ? button(".zoom", "search", picture, () => oncompare(result), enlarge) : picture,
    h(
      "a.about",
      { href: `#/species/${result.species_id}` },
      scoreLines(latin(result.species), result.score, alsoKnown(result)),
      occurrenceNote(result),
    ),
  );
}

/** "None of these" takes its place among the species, by its score. */
export function ranking({ results, unknown, verdict }, oncompare) {
  const rows = results.map((result) => candidate(result, oncompare));
  const lines = scoreLines("None of these", unknown, "A species that this library lacks");
  const about = h("span.about", {}, lines);
  const none = h("li.candidate.none", {}, h("span.mount", {}, icon("question")), about);
  if (verdict !== "match") rows.splice(results.filter(({ score }) => score > unknown).length, 0, none);
  return h("ol.ranking.card", { "aria-label": "Ranking" }, rows);
}

export function workings({ timing_ms: { total, ...stages }, results: [best], unknown, method }, waitedMs) {
  const alike = Object.entries(best.similarities ?? {}).map(
    ([look, value]) => `${LOOKS[look] ?? look} ${value.toFixed(2)}`,
  );
  const times = Object.entries(stages).map(([stage, ms]) => `${stage} ${duration(ms)}`);
  return h(
    "details.workings",
    {},
    h("summary", {}, `Identified in ${duration(total)}`),
    h(
      "div.stack.tight.soft.small",
      {},
      h("p", {}, "A percentage is the estimated chance that the species is right."),
      h("p", {}, `The chance that it is none of this library: ${percent(unknown)}.`),
      alike.length > 0 && h("p", {}, `Similarity to the best reference: ${alike.join(", ")}.`),
      h("p", {}, `Method ${method}: ${times.join(", ")}.`),
      h("p", {}, `With the upload it took ${duration(waitedMs)}.`),
    ),
  );
}
