// The Usage tab: how identifications ended, over a period or on one of its days.

import { get } from "../core/api.js";
import { speciesLink } from "../core/catalogue.js";
import { facts, h } from "../core/dom.js";
import { day, quantity, readable } from "../core/format.js";
import { route, withQuery } from "../core/router.js";

const PERIODS = new Map([
  [7, "7 days"],
  [30, "30 days"],
  [365, "A year"],
]);
const USUAL_DAYS = 30;
const VERDICTS = { match: "Named", uncertain: "Not sure", unknown: "Not in the library" };
const REFUSALS = {
  no_leaf: "No leaf in the photo",
  unreadable_image: "Not a readable picture",
  busy: "The server was busy",
  invalid_input: "A faulty request",
};
const KEPT = "Adding or cropping a photo counts as another request. No photo, position or address is kept.";

const dayName = (date) => day(`${date}T00:00`); // without a time it would be read as UTC

const endings = ({ verdicts, refusals }) => [
  ...Object.entries(VERDICTS).map(([verdict, title]) => [title, quantity(verdicts[verdict])]),
  ["Refused", quantity(Object.values(refusals).reduce((sum, n) => sum + n, 0))],
];

function ranked(title, rows) {
  const list = rows.length ? facts("dl.ledger", rows) : h("p.soft", {}, "None.");
  return h("section.card.stack.tight", { "aria-label": title }, h("h3", {}, title), list);
}

function summary(counts) {
  const species = (one) => [speciesLink(one.species_id, one.species), quantity(one.requests)];
  const refusal = ([code, requests]) => [REFUSALS[code] ?? readable(code), quantity(requests)];
  return [
    facts("dl.card.figures", endings(counts)),
    h(
      "div.thirds",
      {},
      ranked("Most often named", counts.named.map(species)),
      ranked("Most often unsure", counts.unsure.map(species)),
      ranked("Refusals", Object.entries(counts.refusals).map(refusal)),
    ),
  ];
}

function byDay(days, period) {
  const link = (date) =>
    h("a", { href: withQuery("#/manage/usage", { days: period, day: date }) }, dayName(date));
  const row = (one) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, link(one.day)),
      endings(one).map(([, n]) => h("td", {}, n)),
    );
  const titles = ["Day", ...endings(days[0]).map(([title]) => title)];
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      titles.map((title) => h("th", { scope: "col" }, title)),
    ),
  );
  return h("div.card", {}, h("table.small", { "aria-label": "By day" }, head, h("tbody", {}, days.map(row))));
}

export async function usageView() {
  const { query } = route();
  const period = PERIODS.has(Number(query.days)) ? Number(query.days) : USUAL_DAYS;
  const { total, days } = await get(`admin/usage?days=${period}`);
  const chosen = days.find((one) => one.day === query.day);
  const periodLink = ([length, label]) =>
    h(
      "a.button.quiet",
      { href: `#/manage/usage?days=${length}`, "aria-current": length === period && !chosen && "true" },
      label,
    );
  return h(
    "div.stack",
    {},
    h(
      "div.row.apart",
      {},
      h("h2", {}, chosen ? dayName(chosen.day) : `The last ${period} days`),
      h("div.row", {}, [...PERIODS].map(periodLink)),
    ),
    summary(chosen ?? total),
    days.length > 0 && byDay(days, period),
    h("p.soft.small", {}, KEPT),
  );
}
