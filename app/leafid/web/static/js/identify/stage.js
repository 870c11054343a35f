// A photo with what lies over it: the outline that was found, its crop, or a layer that takes the pointer.

import { h, icon, showFile, svg } from "../core/dom.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const clamp = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));

/** `[left, top, right, bottom]` in fractions of the photo, as CSS. */
export const insetOf = ([left, top, right, bottom]) =>
  [top, 1 - right, 1 - bottom, left].map((side) => `${100 * side}%`).join(" ");

/**
 * `ondrag(start, target)` is called on a press, and returns what follows the pointer. Points are in
 * fractions.
 */
export function followDrags(layer, ondrag) {
  let follow = null;
  function pointOf(event) {
    const { left, top, width, height } = layer.getBoundingClientRect();
    return [clamp((event.clientX - left) / width), clamp((event.clientY - top) / height)];
  }
  layer.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary) return;
    follow = ondrag(pointOf(event), event.target);
    layer.setPointerCapture(event.pointerId);
  });
  layer.addEventListener("pointermove", (event) => event.isPrimary && follow?.(pointOf(event)));
  for (const end of ["pointerup", "pointercancel"]) layer.addEventListener(end, () => (follow = null));
}

export function photoUnder(photo, ...layers) {
  const print = h(
    "div.print",
    {},
    showFile(h("img", { alt: "Your photo", draggable: "false" }), photo.small),
    layers,
  );
  print.style.setProperty("--ratio", photo.size[0] / photo.size[1]);
  return h("figure.stage", {}, print);
}

function outline({ width, height, outline: polygons }) {
  const d = polygons.map((points) => `M${points.join("L")}Z`).join("");
  return svg(
    "svg",
    {
      class: "overlay",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The outline that was found",
    },
    svg("path", { class: "around", d: `M0,0H${width}V${height}H0Z${d}` }),
    svg("path", { class: "outline", d }),
  );
}

function cropMark(crop) {
  const mark = h("div.cropped");
  mark.style.inset = insetOf(crop);
  return mark;
}

/** `seen` is this photo's entry in the answer, if there is one yet. */
export function stage(photo, { seen, busy }) {
  if (!photo.small) {
    const caption = busy ? "Opening the file…" : "This browser cannot show the file.";
    return h(
      "figure.stage.blind",
      {},
      h("div.unshown", {}, icon("picture")),
      h("figcaption.small", {}, caption),
    );
  }
  return photoUnder(
    photo,
    seen?.outline?.length > 0 && outline(seen),
    photo.crop && cropMark(photo.crop),
    busy && h("div.scan"),
  );
}
