// The queue of contributions: the claim beside the service's own opinion.

import { call } from "../core/api.js";
import { latin, mounted, speciesField } from "../core/catalogue.js";
import { button, facts, h, icon, longField, show } from "../core/dom.js";
import { day, percent } from "../core/format.js";
import { action, ask, MAX_TEXT } from "../core/forms.js";
import { paged } from "../core/paging.js";
import { refresh } from "../core/router.js";
import { verdictTitle } from "../identify/answer.js";
import { enlargeable } from "./private-pictures.js";

const OPINIONS = 3;

function agreement({ opinion, species, species_id: claimed, suggested }) {
  if (!species) return null;
  if (opinion.results[0].species_id !== claimed) return h("span.chip.warn", {}, "Another species first");
  return suggested
    ? h("span.chip", {}, "No check: the name was leafid's own guess")
    : h("span.chip.good", {}, "Same species first");
}

function opinionView(contribution) {
  const { opinion } = contribution;
  if (!opinion?.results.length) return h("p.soft.small", {}, "leafid has nothing to compare it with.");
  const guess = (result) =>
    h("li", {}, mounted(result.reference), latin(result.species), h("b.score", {}, percent(result.score)));
  const verdict = h("span.soft", {}, `leafid's opinion: ${verdictTitle(opinion.verdict).toLowerCase()}`);
  return h(
    "div.stack.tight",
    {},
    h("p.row.small", {}, verdict, agreement(contribution)),
    h("ol.opinion", {}, opinion.results.slice(0, OPINIONS).map(guess)),
  );
}

const claimView = ({
  contributor,
  created_at: sent,
  species,
  known_species: known,
  author,
  licence,
  specimen_id: accession,
  note,
}) =>
  h(
    "div.stack.tight",
    {},
    h("p.soft.small", {}, `${contributor}, ${day(sent)}`),
    species ? h("h2.latin", {}, species) : h("h2", {}, "Species not known"),
    species && !known && h("span.chip.warn", {}, "New to the library"),
    facts("dl.particulars.small", [
      ["Public credit", author ?? "None"],
      ["Public licence", licence ?? "None given"],
      ["Accession", accession],
      ["Note", note],
    ]),
  );

/** A decided card keeps its place and its size, so that a second click cannot land on the next one. */
function card(contribution, ondecided) {
  const path = `admin/contributions/${contribution.id}`;
  const seen = { claim: contribution.species ?? "", credit: contribution.credit ?? "" };
  const photo = h("div", {}, enlargeable(path, "frame", `Contribution ${contribution.id}`));
  const controls = h("div.row.decision");

  async function decide(decision, json) {
    const {
      state,
      filed_as: filedAs,
      notices,
    } = await call("POST", `${path}/${decision}`, { json }).catch((error) => {
      if (error.status === 409) refresh(); // it has been changed or decided elsewhere
      throw error;
    });
    const words = [state === "accepted" ? `Accepted as ${filedAs}.` : "Rejected.", ...notices].join(" ");
    const outcome = h("p.outcome", { tabindex: -1, role: "status" }, words);
    controls.style.minHeight = `${controls.offsetHeight}px`;
    show(controls, outcome);
    if (state === "rejected") show(photo, h("span.frame.gone", {}, icon("bin")));
    photo.inert = true;
    ondecided();
    setTimeout(() => outcome.focus({ preventScroll: true })); // after a dialog has closed
  }

  const correct = () =>
    ask({
      title: contribution.species ? "Accept under another name" : "Name it and accept",
      action: "Accept",
      content: speciesField({ required: true }),
      submit: ({ species }) => decide("accept", { species, credit: seen.credit }),
    });
  const reject = () =>
    ask({
      title: "Reject this photo?",
      action: "Reject",
      content: [
        h("p.soft", {}, "It is erased, and that cannot be undone."),
        longField("Reason (optional)", { name: "reason", maxlength: MAX_TEXT }, "The contributor sees it."),
      ],
      submit: ({ reason }) => decide("reject", { reason }),
    });

  show(
    controls,
    contribution.species
      ? [
          action(".primary", "check", "Accept", () => decide("accept", seen)),
          button("", null, "Correct", correct),
        ]
      : button(".primary", "tag", "Name it", correct),
    button(".quiet.danger", null, "Reject", reject),
  );
  return h(
    "li.card.contribution",
    {},
    photo,
    h("div.stack", {}, claimView(contribution), opinionView(contribution), controls),
  );
}

/** `oncount` is told how many are still waiting. */
export async function reviewView(oncount) {
  const invite = h("a", { href: "#/manage/keys" }, "Invite a volunteer");
  const nothing = h("p.card.soft", {}, "Nothing is waiting for review. ", invite);
  function ondecided() {
    oncount(--waiting);
    nothing.hidden = waiting > 0;
  }
  const queue = { path: "admin/contributions", name: "contributions", item: (one) => card(one, ondecided) };
  const { total, element } = await paged(h("ul.stack"), queue);
  let waiting = total;
  nothing.hidden = waiting > 0;
  return h("div.stack", {}, total > 0 && element, nothing);
}
