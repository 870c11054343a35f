// The leaf's measurements. They are taken from the original file, which has the fine teeth and the scale.

import { call, fields } from "./api.js";
import { h, show } from "./dom.js";
import { quantity } from "./format.js";

// Name, label, and the power of the unit of length.
const HEADLINES = [
  ["blade_length", "Blade length", 1],
  ["blade_width", "Blade width", 1],
  ["petiole_length", "Stalk length", 1],
  ["area", "Area", 2],
  ["perimeter", "Perimeter", 1],
];
const SCALES = { marker_sheet: "the marker sheet", resolution_tag: "the scanner's resolution" };

function headline({ traits, unit }, [name, label, power]) {
  const value = traits[unit === "mm" ? `${name}_mm${power === 2 ? 2 : ""}` : name];
  const text = value != null && `${quantity(value)} ${unit}${power === 2 ? "²" : ""}`;
  return text && h("div", {}, h("dt.soft.small", {}, label), h("dd", {}, text));
}

function scaleNote({ unit, scale_source: source }) {
  if (unit === "mm") return `The scale comes from ${SCALES[source] ?? source}.`;
  const sheet = h("a", { href: "measure/marker-sheet", target: "_blank" }, "marker sheet");
  return ["The photo has no scale. For millimetres, print the ", sheet, " and photograph the leaf on it."];
}

function leafView(leaf, index, leaves) {
  const traits = Object.entries(leaf.traits).filter(([, value]) => value != null);
  const rows = traits.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, quantity(value))));
  return h(
    "div.stack.tight",
    {},
    leaves.length > 1 && h("h3", {}, `Leaf ${index + 1}, in reading order`),
    leaf.flags.length > 0 && h("p.row", {}, leaf.flags.map((flag) => h("span.chip.warn", {}, flag.replaceAll("_", " ")))),
    h("dl.figures", {}, HEADLINES.map((row) => headline(leaf, row))),
    h("details", {}, h("summary", {}, `All ${traits.length} traits`), h("dl.ledger.small", {}, rows)),
  );
}

export async function measure(file, place) {
  const title = h("h2", { tabindex: -1 }, "Measurements");
  const body = h("div.stack", { "aria-live": "polite" }, h("p.soft", {}, "Measuring…"));
  show(place, h("section.card.stack", {}, title, body));
  place.hidden = false;
  title.focus();
  try {
    const { leaves } = await call("POST", "measure", { body: fields({ image: file }) });
    show(body, leaves.map(leafView), h("p.soft.small", {}, scaleNote(leaves[0])));
  } catch (error) {
    show(body, h("p.error", {}, error.message));
  }
  place.scrollIntoView({ block: "nearest" });
}
