// The queue of contributions: the claim beside the service's own opinion.

import { verdictTitle } from "./answer.js";
import { call } from "./api.js";
import { mounted, speciesField } from "./catalogue.js";
import { button, h } from "./dom.js";
import { ask } from "./forms.js";
import { percent } from "./format.js";
import { toast } from "./notices.js";
import { paged } from "./paging.js";
import { privatePicture } from "./references.js";

const OPINIONS = 3;

function opinionView({ opinion, species_id: claimed }) {
  if (!opinion?.results.length) return h("p.soft.small", {}, "leafid has nothing to compare it with.");
  const guess = (result) =>
    h("li", {}, mounted(result.reference), h("span.latin", {}, result.species), h("b.score", {}, percent(result.score)));
  const agrees = opinion.results[0].species_id === claimed;
  return h(
    "div.stack.tight",
    {},
    h(
      "p.row.small",
      {},
      h("span.soft", {}, `leafid's opinion: ${verdictTitle(opinion.verdict).toLowerCase()}`),
      h(agrees ? "span.chip.good" : "span.chip.warn", {}, agrees ? "Same species first" : "Another species first"),
    ),
    h("ol.opinion", {}, opinion.results.slice(0, OPINIONS).map(guess)),
  );
}

function entry(contribution, ondecided) {
  const path = `admin/contributions/${contribution.id}`;
  async function decide(decision, json, message) {
    const { notices } = await call("POST", `${path}/${decision}`, { json });
    toast(notices?.join(" ") || message);
    ondecided(element);
  }
  const failed = (error) => toast(error.message);
  const accept = () => decide("accept", { claim: contribution.species }, `Accepted as ${contribution.species}.`).catch(failed);
  const correct = () =>
    ask({
      title: "Accept under another name",
      action: "Accept",
      content: speciesField({ required: true }),
      submit: ({ species }) => decide("accept", { species }, `Accepted as ${species}.`),
    });
  const reject = () =>
    ask({
      title: "Reject this photo?",
      action: "Reject",
      content: h("p.soft", {}, "It is erased, and that cannot be undone."),
      submit: () => decide("reject", null, "Rejected."),
    });
  const element = h(
    "li.card.contribution",
    { tabindex: -1 },
    privatePicture(`${path}/frame`, "The contributed photo, with the outline that was found"),
    h(
      "div.stack",
      {},
      h(
        "div.stack.tight",
        {},
        h("p.soft.small", {}, `${contribution.contributor} says`),
        h("h2.latin", {}, contribution.species),
        !contribution.known_species && h("span.chip.warn", {}, "New to the library"),
      ),
      opinionView(contribution),
      h(
        "div.row",
        {},
        button(".primary", "check", "Accept", accept),
        button("", null, "Correct", correct),
        button(".quiet.danger", null, "Reject", reject),
      ),
    ),
  );
  return element;
}

/** `oncount` is told how many are still waiting. */
export async function reviewView(oncount) {
  const list = h("ul.stack");
  const nothing = h(
    "p.card.soft",
    { tabindex: -1 },
    "Nothing is waiting for review. To let someone contribute, give them a key: ",
    h("code", {}, "leafid keys create NAME --role contribute"),
  );
  function ondecided(element) {
    const next = element.nextElementSibling ?? element.previousElementSibling ?? nothing;
    element.remove();
    oncount(--waiting);
    nothing.hidden = waiting > 0;
    setTimeout(() => next.focus({ preventScroll: true })); // after a dialog has closed
  }
  const page = await paged(list, "admin/contributions", {}, "contributions", (one) => entry(one, ondecided));
  let waiting = page.total;
  nothing.hidden = waiting > 0;
  return h("div", {}, nothing, page.element);
}
