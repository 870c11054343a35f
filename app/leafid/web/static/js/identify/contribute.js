// Offering a photo to the library. What cannot be sent now waits on the device.

import { keyFields, may, signIn } from "../core/access.js";
import { isOffline, PATIENCE_MS, send } from "../core/api.js";
import { speciesField } from "../core/catalogue.js";
import { checkbox, field, h, longField } from "../core/dom.js";
import { ask, MAX_TEXT } from "../core/forms.js";
import { toast } from "../core/notices.js";
import { newId, outbox } from "../device/storage.js";

export const KEY_HINT = "The library's curator hands these out. An invitation's link will do.";

const TERMS =
  "A curator will review it. If it is accepted, the cut-out leaf and your name become public. " +
  "Only curators see the whole photo, your note and where it was taken.";
const LASTING_REFUSALS = [409, 413, 422];

function outcome({ status, body: { state, species, reason, filed_as: filedAs } }) {
  if (status === 201) return "Thank you. Your photo is waiting for review.";
  const before = "You had sent this photo before.";
  if (state === "pending")
    return `${before} It now waits for review ${species ? `as ${species}` : "without a name"}.`;
  if (state === "rejected") return `${before} It was rejected${reason ? `: ${reason}` : "."}`;
  return `${before} It was accepted${filedAs ? ` as ${filedAs}` : ", and has since been removed"}.`;
}

async function offer({ photo, form }, options) {
  toast(outcome(await send("POST", "contributions", { form: { ...form, image: photo.file }, ...options })));
}

async function keep(entry) {
  await outbox.put({ id: newId(), ...entry }).catch(() => {
    throw new Error("It cannot be sent now, and this device has no room to keep it. Try again later.");
  });
  navigator.storage?.persist?.();
  toast("Not sent yet. It waits on this device, under My photos.");
}

/** An entry that the library refuses stays, with the reason, until the user removes it. */
export async function sendKept(entry) {
  if (!(await outbox.get(entry.id))) return; // removed meanwhile
  try {
    await offer(entry, { patienceMs: PATIENCE_MS.unwatched });
    await outbox.remove(entry.id);
  } catch (error) {
    if (error.unreached || error.status === 401) throw error;
    await outbox.put({ ...entry, problem: error.message, refused: LASTING_REFUSALS.includes(error.status) });
  }
}

function claimFields(offered) {
  const name = speciesField({ required: true, value: offered }, "Name it only if you know the plant.");
  const onchange = ({ target }) => (name.querySelector("input").disabled = target.checked);
  return h("div", {}, name, checkbox("I don't know the species", { onchange }));
}

/** `answer` is what the user has been shown for this photo, if anything. */
export function contribute(photo, answer) {
  const first = answer?.results[0].species;
  const progress = h("progress", { "aria-label": "Sent so far", value: 0, hidden: true });

  async function submit({ key, remember, ...typed }, signal) {
    if (key) await signIn({ key, remember }, "contribute");
    const suggested = Boolean(first) && typed.species?.toLowerCase() === first.toLowerCase();
    const entry = { photo, form: { ...typed, suggested } };
    if (isOffline()) return keep(entry);
    Object.assign(progress, { hidden: false, value: 0 });
    progress.scrollIntoView({ block: "nearest" });
    try {
      await offer(entry, {
        signal,
        patienceMs: PATIENCE_MS.heavy,
        onprogress: (share) => (progress.value = share),
      });
    } catch (error) {
      if (error.passing || error.status === 401) return await keep(entry);
      if (!signal.aborted) throw error;
      toast(
        progress.value < 1
          ? "Cancelled. The photo was not sent."
          : "Cancelled, but it may have arrived. See My photos.",
      );
    } finally {
      progress.hidden = true;
    }
  }

  ask({
    title: "Contribute this photo",
    action: "Send for review",
    content: [
      h("p.soft.small", {}, TERMS),
      claimFields(answer?.verdict === "match" ? first : ""),
      field("Accession number (optional)", { name: "specimen_id", maxlength: MAX_TEXT, autocomplete: "off" }),
      longField("Note for the curator (optional)", { name: "note", maxlength: MAX_TEXT, rows: 2 }),
      field("Your name, for the credit (optional)", {
        name: "author",
        maxlength: MAX_TEXT,
        autocomplete: "name",
      }),
      !may("contribute") && !isOffline() && keyFields("Contributor key", KEY_HINT),
      progress,
    ],
    submit,
  });
}
