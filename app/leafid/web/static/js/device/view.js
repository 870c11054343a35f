// "My photos": the leaves and the contributions on this device, and what became of those that were sent.

import { signOutButton } from "../account/leaving.js";
import { caller, keyFields, may, signIn } from "../core/access.js";
import { isOffline } from "../core/api.js";
import { latin } from "../core/catalogue.js";
import { button, h, icon, show } from "../core/dom.js";
import { ifUnreached } from "../core/failures.js";
import { day } from "../core/format.js";
import { action, ask } from "../core/forms.js";
import { paged } from "../core/paging.js";
import { refresh } from "../core/router.js";
import { CAUTION, headline } from "../identify/answer.js";
import { KEY_HINT } from "../identify/contribute.js";
import { leafAddress, recentLeaves, removeLeaf } from "../identify/leaves.js";
import { thumbnail } from "../identify/photo.js";
import { sendWaiting } from "./sending.js";
import { outbox } from "./storage.js";

const STATES = {
  pending: [".warn", "Waiting for review"],
  accepted: [".good", "Accepted"],
  rejected: [".bad", "Rejected"],
};

const claimOf = (species) => (species ? latin(species) : "Species not known");

const entry = (picture, lines, control) =>
  h("li.entry", {}, picture && h("span.thumb", {}, picture), h("div.stack.tight", {}, lines), control);

const part = (title, ...content) => h("section.stack.tight", {}, h("h2", {}, title), content);

/** Removing what was never sent needs a confirmation. */
function removeButton(remove, { unsent }) {
  const submit = () => remove().then(refresh);
  const content = h("p.soft", {}, "It has not been sent. It is erased from this page's storage.");
  const confirm = () => ask({ title: "Remove this photo?", action: "Remove", content, submit });
  return action(".quiet", "bin", null, unsent ? confirm : submit, { "aria-label": "Remove" });
}

function leafEntry({ id, photos, answer, waiting, at }) {
  const title = answer ? headline(answer) : waiting ? "Waiting for a signal" : "Open it for the answer";
  const lines = [h("a", { href: leafAddress(id) }, title), h("span.soft.small", {}, day(at))];
  return entry(
    thumbnail(photos[0]),
    lines,
    removeButton(() => removeLeaf(id), { unsent: waiting }),
  );
}

function unsentEntry({ id, photo, form, problem, refused }) {
  const why =
    problem ?? (may("contribute") || isOffline() ? "Waiting for a signal" : "Waiting for a contributor key");
  const lines = [
    h("b", {}, claimOf(form.species)),
    h(refused ? "span.error.small" : "span.soft.small", {}, why),
  ];
  return entry(
    thumbnail(photo),
    lines,
    removeButton(() => outbox.remove(id), { unsent: true }),
  );
}

function sentEntry({
  species,
  state,
  reason,
  filed_as: filedAs,
  filename,
  specimen_id: accession,
  note,
  created_at: sent,
}) {
  const [tone, words] = STATES[state];
  const filed = filedAs
    ? ["In the library as ", latin(filedAs)]
    : "It has since been removed from the library.";
  const lines = [
    h("b", {}, claimOf(species)),
    h("span.soft.small", {}, [day(sent), filename, accession, note].filter(Boolean).join(" · ")),
    state === "accepted" && h("span.small", {}, filed),
    reason && h("span.small", {}, `The curator says: ${reason}`),
  ];
  return entry(null, lines, h(`span.chip${tone}`, {}, words));
}

function askForKey() {
  const submit = (values) => signIn(values, "contribute").then(refresh);
  ask({
    title: "Sign in to contribute",
    action: "Sign in",
    content: keyFields("Contributor key", KEY_HINT),
    submit,
  });
}

async function fillSent(place) {
  const list = h("ul.card.entries", { "aria-label": "Your contributions" });
  const { total, element } = await paged(list, {
    path: "contributions",
    name: "contributions",
    item: sentEntry,
  });
  show(place, total ? element : h("p.soft", {}, "None yet. Identify a leaf, then choose Contribute."));
}

async function sentPart() {
  const place = h("div");
  const unreached = () => show(place, h("p.soft", {}, "They are listed once there is a signal."));
  if (isOffline()) unreached();
  else if (may("contribute")) await fillSent(place).catch(ifUnreached(unreached));
  else
    show(
      place,
      h(
        "p.row",
        {},
        h("span.soft", {}, "Volunteers can add photos to the library."),
        button("", "key", "Enter a key", askForKey),
      ),
    );
  return part("Your contributions", place);
}

export async function ownPhotosView() {
  const [leaves, unsent, sent] = await Promise.all([recentLeaves(), outbox.all(), sentPart()]);
  const waiting = unsent.some((one) => !one.refused) || leaves.some((leaf) => leaf.waiting);
  const list = (label, entries) => h("ul.card.entries", { "aria-label": label }, entries);
  return h(
    "section.stack.narrow.roomy",
    {},
    h(
      "header.row.apart",
      {},
      h("h1", {}, "My photos"),
      waiting && action(".primary", "send", "Send now", sendWaiting),
    ),
    unsent.length > 0 && part("Not sent yet", list("Not sent yet", unsent.map(unsentEntry))),
    part(
      "Recent leaves",
      h("p.soft.small", {}, "They stay on this device for a day, or until they have an answer."),
      leaves.length
        ? [list("Recent leaves", leaves.map(leafEntry)), h("p.soft.small", {}, CAUTION)]
        : h("a.button.fitted", { href: "#/" }, icon("camera"), "Identify a leaf"),
    ),
    sent,
    caller()?.name &&
      h("p.row.apart", {}, h("span.soft", {}, `Signed in as ${caller().name}`), signOutButton()),
  );
}
