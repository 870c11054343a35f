// The user's leaf beside a species' pictures, both large.

import { credited, speciesLink } from "../core/catalogue.js";
import { h, showFile, svg } from "../core/dom.js";
import { display } from "../core/forms.js";
import { getOrSeen } from "../core/seen.js";

const MOST_PICTURES = 12;
const MARGIN = 0.06; // of the leaf's longer side

/** `[left, top, width, height]` of the leaf that was found, else of the crop, else of the photo. */
function partOf({ crop, smallSize: [width, height] }, seen) {
  const [left, top, right, bottom] = crop ?? [0, 0, 1, 1];
  const points = seen?.outline?.length
    ? seen.outline.flat()
    : [
        [left * width, top * height],
        [right * width, bottom * height],
      ];
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  const [across, down] = [Math.max(...xs) - x, Math.max(...ys) - y];
  const margin = MARGIN * Math.max(across, down);
  return [x - margin, y - margin, across + 2 * margin, down + 2 * margin];
}

function ownLeaf(photo, seen) {
  const [width, height] = photo.smallSize;
  const frame = {
    class: "own",
    viewBox: partOf(photo, seen).join(" "),
    role: "img",
    "aria-label": "Your leaf",
  };
  return svg("svg", frame, showFile(svg("image", { width, height }), photo.small));
}

export function compare(photo, seen, result, caution) {
  const picture = (reference) => h("li", {}, credited(reference, `A leaf of ${result.species}`));
  const strip = h(
    "ul.gallery",
    { tabindex: 0, "aria-label": `Leaves of ${result.species}` },
    picture(result.reference),
  );
  display(speciesLink(result.species_id, result.species), [
    h("div.pair.comparison", {}, photo.small && ownLeaf(photo, seen), strip),
    h("p.soft.small", {}, caution),
  ]);
  const isFirst = ({ url }) => url.split("?")[0] === result.reference.url.split("?")[0];
  const addOthers = ({ references }) =>
    strip.append(...references.filter((one) => !isFirst(one)).map(picture));
  // If the others do not load, the first one will do.
  getOrSeen(`species/${result.species_id}/references?limit=${MOST_PICTURES}`).then(addOthers, () => {});
}
