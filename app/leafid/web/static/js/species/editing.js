// A curator's changes to a species. Each is confirmed in a dialog, and can be undone from its toast.

import { call } from "../core/api.js";
import { button, field, h, longField } from "../core/dom.js";
import { action, ask, changesTo, MAX_TEXT } from "../core/forms.js";
import { toast } from "../core/notices.js";
import { refresh } from "../core/router.js";
import { askMerge } from "./merging.js";

const MAX_DESCRIPTION = 5000;
const LISTS = ["common_names", "synonyms"];

const linesOf = (text) =>
  (text ?? "")
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter(Boolean);

/** `touched` names the fields that undoing puts back. */
async function change(species, changes, message, touched = Object.keys(changes)) {
  const patch = (json) => call("PATCH", `admin/species/${species.id}`, { json });
  async function undo() {
    await patch(Object.fromEntries(touched.map((name) => [name, species[name]])));
    toast("Undone.");
    refresh();
  }
  toast(message(await patch(changes)), undo);
  refresh();
}

function edit(species) {
  const before = { ...species, ...Object.fromEntries(LISTS.map((name) => [name, species[name].join("\n")])) };
  const own = (name, more) => ({ name, value: before[name], autocomplete: "off", ...more });
  ask({
    title: `Edit ${species.name}`,
    action: "Save",
    content: [
      longField("Description", own("description", { maxlength: MAX_DESCRIPTION, rows: 4 })),
      field(
        "Where it grows",
        own("where_it_grows", { maxlength: MAX_TEXT }),
        "Everyone sees this. Leave out the place of a rare plant.",
      ),
      field("Link", own("link", { type: "url", maxlength: MAX_TEXT, placeholder: "https://" })),
      longField("Common names", own("common_names", { rows: 2 }), "One on each line."),
      longField(
        "Synonyms",
        own("synonyms", { rows: 2 }),
        "One on each line. Pictures added under a synonym are filed here.",
      ),
      h("div.columns", {}, field("Family", own("family")), field("GBIF key", own("gbif_key"))),
    ],
    submit(values) {
      const changes = changesTo(before, values);
      for (const name of LISTS) if (name in changes) changes[name] = linesOf(changes[name]);
      return change(species, changes, () => "Saved.");
    },
  });
}

function rename(species) {
  const authorship = field("Authorship", {
    name: "authorship",
    value: species.authorship,
    autocomplete: "off",
  });
  const oninput = () => (authorship.control.value = ""); // another name has another author
  ask({
    title: `Rename ${species.name}?`,
    action: "Rename",
    content: [
      h("p.soft", {}, "All its pictures take the new name, and the old one stays as a synonym."),
      field("Name", {
        name: "name",
        value: species.name,
        required: true,
        maxlength: 300,
        autocomplete: "off",
        oninput,
      }),
      authorship,
    ],
    submit({ name, authorship: typed }) {
      const changes =
        name === species.name ? { authorship: typed || null } : { name, ...(typed && { authorship: typed }) };
      return change(species, changes, (renamed) => `Renamed to ${renamed.name}.`, [
        "name",
        "authorship",
        "synonyms",
      ]);
    },
  });
}

export const speciesControls = (species) =>
  h(
    "div.row",
    {},
    button("", null, "Edit", () => edit(species)),
    button("", null, "Rename", () => rename(species)),
    action("", null, "Merge", () => askMerge(species)),
  );
