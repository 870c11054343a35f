// The service's answer in plain words: the verdict, the ranking, and what went wrong.

import { alsoKnown, mounted } from "./catalogue.js";
import { button, h, icon } from "./dom.js";
import { duration, percent } from "./format.js";
import { tips } from "./welcome.js";

const VERDICTS = {
  match: { icon: "check", title: "A match", advice: null },
  uncertain: {
    icon: "question",
    title: "Not sure",
    advice: "Compare your leaf with the pictures below. A photo of another leaf from the same plant often settles it.",
  },
  unknown: {
    icon: "close",
    title: "Probably not in this library",
    advice: "No species here fits well. These come closest.",
  },
};
const PHOTO_FAULTS = { no_leaf: "No leaf found", unreadable_image: "That file is not a readable picture" };
const LOCATIONS = { nearby: "Recorded nearby", elsewhere: "Not recorded nearby" };
const LOOKS = { shape: "shape", texture: "texture", combined: "overall look" };

export const verdictTitle = (verdict) => VERDICTS[verdict].title;

const banner = (kind, iconName, ...content) =>
  h(`div.verdict.${kind}`, {}, h("span.badge", {}, icon(iconName)), h("div.stack.tight", {}, content));

function verdict(answer) {
  const words = VERDICTS[answer.verdict];
  const [best] = answer.results;
  const name = h("span.latin", {}, best.species);
  const genus = answer.genus && ["Probably a species of ", h("span.latin", {}, answer.genus.name)];
  const headline = { match: name, uncertain: genus ?? ["Perhaps ", name] }[answer.verdict];
  return banner(
    answer.verdict,
    words.icon,
    headline && h("p.eyebrow", {}, words.title),
    h("h2", {}, headline ?? words.title),
    h("p.small", {}, words.advice ?? alsoKnown(best)),
  );
}

function whereabouts(result) {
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

function candidate(result) {
  const bar = h("span");
  bar.style.width = `${100 * result.score}%`;
  return h(
    "li",
    {},
    h(
      "a.candidate",
      { href: `#/species/${result.species_id}` },
      mounted(result.reference),
      h(
        "span.about",
        {},
        h("span.line", {}, h("span.latin", {}, result.species), h("b.score", {}, percent(result.score))),
        h("span.soft.small", {}, alsoKnown(result)),
        h("span.bar", {}, bar),
        whereabouts(result),
      ),
    ),
  );
}

function workings(answer, waitedMs) {
  const { total, ...stages } = answer.timing_ms;
  const alike = Object.entries(answer.results[0].similarities ?? {});
  return h(
    "details.workings",
    {},
    h("summary", {}, `Identified in ${duration(total)}`),
    h(
      "div.stack.tight.soft.small",
      {},
      h("p", {}, "A percentage is the estimated chance that the species is right."),
      h("p", {}, `The chance that it is none of this library: ${percent(answer.unknown)}.`),
      alike.length > 0 &&
        h("p", {}, `Similarity to the best reference: ${alike.map(([k, v]) => `${LOOKS[k] ?? k} ${v.toFixed(2)}`).join(", ")}.`),
      h("p", {}, `Method ${answer.method}: ${Object.entries(stages).map(([k, ms]) => `${k} ${duration(ms)}`).join(", ")}.`),
      h("p", {}, `With the upload it took ${duration(waitedMs)}.`),
    ),
  );
}

function remarks({ notices, photos, verdict, location }) {
  const cutOff = verdict !== "match" && photos.some((photo) => photo.touches_frame);
  const doubted = location && location.visual_verdict !== verdict;
  const foliage = verdict === "uncertain" && photos.every((photo) => photo.view !== "leaf");
  return [
    ...notices,
    foliage && "Add a closer photo of one leaf. A fallen one on plain paper often tells the most.",
    cutOff && "The leaf reaches the edge of the photo. A photo of the whole leaf is more reliable.",
    doubted && "The photo alone gave a match, but a similar species is recorded closer to here.",
  ].filter(Boolean);
}

export const answerView = (answer, waitedMs) => [
  verdict(answer),
  remarks(answer).map((text) => h("p.note", {}, text)),
  h("div", {}, h("ol.ranking.card", { "aria-label": "Ranking" }, answer.results.map(candidate)), workings(answer, waitedMs)),
];

export const spoken = ({ verdict, results: [best] }) =>
  `${verdictTitle(verdict)}. First: ${best.species}, ${percent(best.score)}.`;

export function failureView(error, retry) {
  const title = PHOTO_FAULTS[error.code];
  return [
    banner("failed", "alert", h("h2", {}, title ?? "That did not work"), h("p.small", {}, error.message)),
    title ? h("div.card.stack", {}, h("h3", {}, "For a better photo"), tips()) : button("", null, "Try again", retry),
  ];
}

export const waitingView = () =>
  h("div.verdict.waiting", {}, h("span.badge", {}, icon("leaf")), h("h2", {}, "Looking at your leaf…"));
