// The measurements of one photo. They are taken from the original file, which has the fine teeth and the
// scale.

import { call, get, PATIENCE_MS } from "../core/api.js";
import { button, facts, h, show } from "../core/dom.js";
import { RequestError } from "../core/failures.js";
import { save } from "../core/files.js";
import { count, quantity, readable } from "../core/format.js";
import { action } from "../core/forms.js";
import { inPixels } from "./photo.js";
import { askScale } from "./scale.js";

const HEADLINES = ["blade_length", "blade_width", "petiole_length", "area", "perimeter"];
// Words of the catalogue that say little on their own. Any other is shown as it is.
const WORDS = {
  std: "spread of",
  efd: "Fourier coefficient",
  petiole: "stalk",
  contour: "outline",
  polar: "polar outline",
};
const FLAGS = {
  touching: "Touches something",
  doubtful: "May be no leaf",
  markers_unusable: "The marker sheet could not be used",
  tag_unconfirmed: "The file's resolution may be wrong",
  tag_ignored: "The file's resolution was not believed",
};
const SCALES = {
  marker_sheet: "the marker sheet",
  resolution_tag: "the file's resolution",
  points: "your two points",
};
const UNITLESS = ["ratio", "count"];
const NO_SCALE =
  "The photo has no scale, so sizes are in pixels. For millimetres, mark a known distance on it, " +
  "or photograph the leaf on the printed marker sheet.";
const NO_LEAF = "No leaf could be measured. Lay it flat on a plain backdrop of another colour.";

const titleOf = (trait) => readable(trait.name.replace(/[a-z]+/g, (word) => WORDS[word] ?? word));

/** In millimetres where the leaf has them. Null if the trait was not found. */
function valueOf(trait, leaf) {
  const metric = leaf.unit === "mm" && trait.metric_name;
  const value = leaf.traits[metric || trait.name];
  const unit = metric ? trait.unit.replace("px", "mm") : trait.unit;
  return value == null ? null : `${quantity(value)}${UNITLESS.includes(unit) ? "" : ` ${unit}`}`;
}

function allTraits(leaf, catalogue) {
  const found = catalogue.filter((trait) => valueOf(trait, leaf));
  const row = (trait) => [
    [titleOf(trait), h("small.soft", {}, trait.formula.replaceAll("_", " "))],
    valueOf(trait, leaf),
  ];
  function groupView(name) {
    const rows = found.filter(({ group }) => group === name).map(row);
    return h("details.group", {}, h("summary", {}, readable(name)), facts("dl.ledger.small", rows));
  }
  const groups = [...new Set(found.map(({ group }) => group))];
  return h("details", {}, h("summary", {}, `All ${found.length} traits`), groups.map(groupView));
}

function leafFigures(leaf, catalogue, { numbered }) {
  const headlines = HEADLINES.flatMap((name) => catalogue.filter((trait) => trait.name === name));
  return h(
    "div.stack.tight",
    {},
    numbered && h("h3", {}, `Leaf ${leaf.leaf}, in reading order`),
    leaf.flags.length > 0 &&
      h(
        "p.row",
        {},
        leaf.flags.map((flag) => h("span.chip.warn", {}, FLAGS[flag] ?? readable(flag))),
      ),
    facts(
      "dl.figures",
      headlines.map((trait) => [titleOf(trait), valueOf(trait, leaf)]),
    ),
    allTraits(leaf, catalogue),
  );
}

function scaleNote({ unit, scale_source: source }) {
  if (unit === "mm") return `The scale comes from ${SCALES[source] ?? readable(source).toLowerCase()}.`;
  return NO_SCALE;
}

/** Of a file with several pages, the first is the one on display. */
async function firstPage({ file, size, crop, scale }, signal) {
  const form = {
    image: file,
    crop: crop && inPixels(crop, size),
    overlay: true,
    ...(scale && { scale_points: inPixels(scale.points.flat(), size), scale_mm: scale.mm }),
  };
  const { leaves, pages } = await call("POST", "measure", { form, signal, patienceMs: PATIENCE_MS.heavy });
  if (pages[0].error) throw new RequestError(pages[0].error);
  return { ...pages[0], leaves: leaves.filter(({ page }) => page === 1) };
}

/** `onscale` is told when the photo gets or loses a scale. `signal` ends the request when the card goes. */
export function measurementsCard(photo, { onscale, signal }) {
  const body = h("div.stack", { "aria-live": "polite" });

  function setScale(scale) {
    onscale(scale);
    measure();
  }

  const scaleControls = ({ unit } = {}) =>
    h(
      "div.row",
      {},
      photo.small &&
        button("", "ruler", photo.scale ? "Change the scale" : "Set the scale", () =>
          askScale(photo, setScale),
        ),
      photo.scale && button(".quiet", null, "Remove the scale", () => setScale(null)),
      unit === "px" &&
        action(".quiet", null, "Get the marker sheet", () =>
          save("measure/marker-sheet", "marker-sheet.pdf"),
        ),
    );

  async function measure() {
    show(body, h("p.soft", {}, "Measuring…"));
    try {
      const [{ leaves, overlay, left_out: leftOut }, { traits }] = await Promise.all([
        firstPage(photo, signal),
        get("traits"),
      ]);
      show(
        body,
        h("img.measured", { src: overlay, alt: "The outline that was measured" }),
        leftOut > 0 &&
          h("p.soft.small", {}, `Ringed in green and not measured: ${count(leftOut, "other object")}.`),
        leaves.map((leaf) => leafFigures(leaf, traits, { numbered: leaves.length > 1 })),
        h("p.soft.small", {}, scaleNote(leaves[0])),
        scaleControls(leaves[0]),
      );
    } catch (error) {
      const again = error.passing && button(".fitted", null, "Try again", measure);
      show(
        body,
        h("p.error", {}, error.code === "no_leaf" ? NO_LEAF : error.message),
        again,
        photo.scale && scaleControls(),
      );
    }
  }

  measure();
  return h("section.card.stack", {}, h("h2", { tabindex: -1 }, "Measurements"), body);
}
