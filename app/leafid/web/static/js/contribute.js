// Offering a photo to the library.

import { keyFields, may, signIn, whoami } from "./access.js";
import { call, fields } from "./api.js";
import { speciesField } from "./catalogue.js";
import { field, h } from "./dom.js";
import { ask } from "./forms.js";
import { toast } from "./notices.js";

const TERMS =
  "A curator will review it. If it is accepted, the cut-out leaf becomes public. " +
  "Only curators see the whole photo and where it was taken.";

export async function contribute(file, suggestion) {
  const caller = await whoami().catch(() => ({}));
  ask({
    title: "Contribute this photo",
    action: "Send for review",
    content: [
      h("p.soft.small", {}, TERMS),
      speciesField({ required: true, value: suggestion }, "Name it only if you know the plant."),
      field("Your name, for the credit (optional)", { name: "author", autocomplete: "name" }),
      !may(caller, "contribute") && keyFields("Contributor key", "The library's curator hands these out."),
    ],
    async submit(values) {
      if (values.key) await signIn(values, "contribute");
      const body = fields({ species: values.species, author: values.author || null, image: file });
      await call("POST", "contributions", { body });
      toast("Thank you. Your photo is waiting for review.");
    },
  });
}
