// The Garden tab: the name and the tagline that visitors see.

import { call, get } from "../core/api.js";
import { field, h } from "../core/dom.js";
import { form } from "../core/forms.js";
import { showGarden } from "../core/garden.js";
import { toast } from "../core/notices.js";

export async function gardenView() {
  const { name, tagline } = await get("garden");
  async function submit(json) {
    showGarden(await call("PUT", "admin/garden", { json }));
    toast("Saved.");
  }
  const fields = [
    field(
      "The garden's name",
      { name: "name", value: name, maxlength: 80 },
      "It heads every page, in place of “leafid”.",
    ),
    field(
      "A line of its own",
      { name: "tagline", value: tagline, maxlength: 200 },
      "Such as a welcome, or whom to ask.",
    ),
  ];
  return h("div.halves", {}, h("div.card", {}, form(fields, h("button.primary", {}, "Save"), submit)));
}
