// The service's answer in plain words: the verdict, what to do next, and what went wrong.

import { alsoKnown, latin } from "../core/catalogue.js";
import { button, h, icon } from "../core/dom.js";
import { RequestError } from "../core/failures.js";
import { percent } from "../core/format.js";
import { withQuery } from "../core/router.js";
import { ranking, workings } from "./ranking.js";
import { tips } from "./welcome.js";

export const CAUTION = "leafid can be wrong. Never eat a plant on its word.";

const VERDICTS = {
  match: { icon: "check", title: "A match", advice: null },
  uncertain: {
    icon: "question",
    title: "Not sure",
    advice: "Compare your leaf with the pictures below. Another leaf of the same plant often settles it.",
  },
  unknown: {
    icon: "close",
    title: "Probably not in this library",
    advice: "Try another of its leaves, on plain paper. Or look for the plant's label, or ask the staff.",
  },
};
const MIN_PERHAPS_SCORE = 0.25;
const PHOTO_FAULTS = { no_leaf: "No leaf found", unreadable_image: "That file is not a readable picture" };

export const verdictTitle = (verdict) => VERDICTS[verdict].title;

const banner = (kind, iconName, ...content) =>
  h(`div.verdict.${kind}`, {}, h("span.badge", {}, icon(iconName)), h("div.stack.tight", {}, content));

/** A species is named only where it is likelier than none of the library's. */
export function headline({ verdict, genus, unknown, results: [best] }) {
  if (verdict === "match") return latin(best.species);
  if (genus) return ["Probably a species of ", latin(genus.name)];
  if (verdict === "unknown") return verdictTitle(verdict);
  if (unknown >= best.score) return "It may be none of these";
  return best.score < MIN_PERHAPS_SCORE ? "Several species are possible" : ["Perhaps ", latin(best.species)];
}

/** `nextSteps` are buttons, for an answer that is no match. */
function verdictBanner(answer, nextSteps) {
  const {
    verdict,
    genus,
    results: [best],
  } = answer;
  const words = VERDICTS[verdict];
  const title = headline(answer);
  const browse = h(
    "a.button",
    { href: withQuery("#/species", { q: genus?.name }) },
    genus ? `See all ${genus.name}` : "Browse the species",
  );
  return banner(
    verdict,
    words.icon,
    title !== words.title && h("p.eyebrow", {}, words.title, genus && ` · genus ${percent(genus.score)}`),
    h("h2", {}, title),
    h("p.small", {}, words.advice ?? alsoKnown(best)),
    verdict !== "match" && h("div.row.steps", {}, nextSteps, (genus || verdict === "unknown") && browse),
  );
}

function photoRemark({ index, error, leaves }, photos, oncrop) {
  const which = photos.length > 1 ? `Photo ${index + 1}` : "The photo";
  if (error) return `${which} was not used. ${new RequestError(error).message}`;
  const crop = button("", "crop", "Pick another", () => oncrop(index));
  return leaves > 1 && [h("span", {}, `${which} shows several leaves, and the main one was used.`), crop];
}

function remarks({ photos, verdict, location }, oncrop) {
  const cutOff = verdict !== "match" && photos.some((photo) => photo.touches_frame);
  const doubted = location && location.visual_verdict !== verdict;
  const foliage = verdict === "uncertain" && photos.every((photo) => photo.view !== "leaf");
  return [
    ...photos.map((photo) => photoRemark(photo, photos, oncrop)),
    foliage && "Add a closer photo of one leaf. A fallen one on plain paper often tells the most.",
    cutOff && "The leaf reaches the edge of the photo. A photo of the whole leaf is more reliable.",
    doubted && "The photo alone gave a match, but a similar species is recorded closer to here.",
  ].filter(Boolean);
}

export const answerView = ({ answer, waitedMs }, { nextSteps, oncrop, oncompare }) => [
  verdictBanner(answer, nextSteps),
  h("p.caution.small", {}, icon("warning"), CAUTION),
  remarks(answer, oncrop).map((remark) => h("p.note.row.apart", {}, remark)),
  h("div", {}, ranking(answer, oncompare), workings(answer, waitedMs)),
];

export const spoken = (answer) =>
  `${verdictTitle(answer.verdict)}. ${h("p", {}, headline(answer)).textContent}. ${CAUTION}`;

function keptNote({ waiting, kept }) {
  if (!waiting) return null;
  if (!kept) return "This device has no room to keep the photo, so leave this page open.";
  return "Your photo is kept on this device. It is sent once the library answers, if this page is open.";
}

/** `leaf` has a `failure`, or has been `waiting` since an earlier visit. */
export function failureView(leaf, retry) {
  const fault = PHOTO_FAULTS[leaf.failure?.code];
  const title = fault ?? (leaf.waiting ? "No answer yet" : "That did not work");
  const words = [
    h("h2", {}, title),
    h("p.small", {}, leaf.failure?.message),
    h("p.small", {}, keptNote(leaf)),
  ];
  return [
    banner(leaf.waiting ? "kept" : "failed", "alert", words),
    fault
      ? h("div.card.stack", {}, h("h3", {}, "For a better photo"), tips())
      : button("", null, "Try again", retry),
  ];
}

export const waitingView = () =>
  h("div.verdict.waiting", {}, h("span.badge", {}, icon("leaf")), h("h2", {}, "Looking at your leaf…"));
