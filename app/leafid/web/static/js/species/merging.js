// Merging one species into another, and undoing that, however much later.

import { call, get } from "../core/api.js";
import { latin, speciesLink } from "../core/catalogue.js";
import { choiceField, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { action, ask } from "../core/forms.js";
import { toast } from "../core/notices.js";
import { go } from "../core/router.js";

export const loadMerges = async () => (await get("admin/species/merges")).merges;

async function unmerge(id) {
  const restored = await call("POST", `admin/species/${id}/unmerge`);
  toast(`${restored.name} is a species of its own again.`);
  go(`#/species/${id}`);
}

export async function askMerge({ id, name, references }) {
  const others = (await get("admin/species")).species.filter((other) => other.id !== id);
  const choices = [["", "Choose…"], ...others.map((other) => [other.id, other.name])];
  ask({
    title: `Merge ${name} into another species?`,
    action: "Merge",
    content: [
      h(
        "p.soft",
        {},
        `The species that stays gets ${count(references, "picture")}, and ${name} as a synonym. `,
        "This can be undone.",
      ),
      choiceField("The species that stays", { name: "into", required: true }, choices),
    ],
    async submit({ into }) {
      const stays = await call("POST", `admin/species/${id}/merge`, { json: { into: Number(into) } });
      toast(`Merged into ${stays.name}.`, () => unmerge(id));
      location.replace(`#/species/${stays.id}`);
    },
  });
}

/** With `all` the species, each row names the one that stayed. */
export function mergeList(merges, all = []) {
  function row({ id, name, into }) {
    const stays = all.find((species) => species.id === into);
    const words = h(
      "span",
      {},
      latin(name),
      " was merged",
      stays && [" into ", speciesLink(into, stays.name)],
    );
    return h(
      "li.entry",
      {},
      words,
      action(".quiet", null, "Undo the merge", () => unmerge(id), {
        "aria-label": `Undo the merge of ${name}`,
      }),
    );
  }
  return merges.length > 0 && h("ul.card.entries", { "aria-label": "Merges" }, merges.map(row));
}
