// The tabs that list references: all of them with a search, those in doubt, and the deleted ones.

import { call, get } from "../core/api.js";
import { choiceField, field, h, show } from "../core/dom.js";
import { count } from "../core/format.js";
import { action, ask, form } from "../core/forms.js";
import { toast } from "../core/notices.js";
import { refresh, route, setQuery, withQuery } from "../core/router.js";
import { PURGE_WARNING, referenceList } from "./references.js";

const NO_DOUBT =
  "A cut-out that may show more than the plant waits here until you publish or hide it. None does.";
const STATES = [
  ["", "All"],
  ["public", "Public"],
  ["hidden", "Hidden"],
  ["doubtful", "In doubt"],
];

/** A list under its number of pictures, which follows each change. */
async function counted(query, nothing, tool) {
  const tally = h("p.soft", { role: "status" });
  const showTotal = (total) => (tally.textContent = count(total, "picture"));
  const recount = async () =>
    showTotal((await get(withQuery("admin/references", { ...query, limit: 1 }))).total);
  const { total, element } = await referenceList(query, recount);
  showTotal(total);
  return total
    ? h("div.stack", {}, h("div.row.apart", {}, tally, tool), element)
    : h("p.card.soft", {}, nothing);
}

function found({ q, accession, number, picture }) {
  const nothing =
    q || accession || number || picture ? "No picture fits this search." : "There are no pictures yet.";
  return counted({ q, specimen_id: accession, ids: number, picture }, nothing);
}

export async function picturesView() {
  const { query } = route();
  const results = h("div", {}, await found(query));
  const own = (name, more) => ({ name, value: query[name], autocomplete: "off", ...more });
  const fields = h(
    "div.filters",
    {},
    field("Species, file or credit", own("q", { type: "search", list: "species-names", maxlength: 200 })),
    field("Accession", own("accession")),
    field("Number", own("number", { inputmode: "numeric", pattern: "[0-9]{1,9}" })),
    choiceField("Show", own("picture"), STATES),
    h("button", {}, "Search"),
  );
  async function search(values) {
    setQuery({ ...values, shown: null });
    show(results, await found(values));
  }
  return h("div.stack", {}, form(fields, null, search), results);
}

export const doubtView = () => counted({ picture: "doubtful" }, NO_DOUBT);

async function purgeAll() {
  const { total } = await get("admin/references?state=deleted&limit=1");
  ask({
    title: `Purge ${count(total, "deleted picture")}?`,
    action: "Purge",
    content: h("p.soft", {}, PURGE_WARNING),
    async submit() {
      const { purged } = await call("POST", "admin/purge");
      toast(`Purged ${count(purged, "picture")}.`);
      refresh();
    },
  });
}

export const deletedView = () =>
  counted(
    { state: "deleted" },
    "Deleted pictures can be restored from here.",
    action(".danger", "bin", "Purge all", purgeAll),
  );
