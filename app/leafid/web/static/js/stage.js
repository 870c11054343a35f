// A photo with the outline that was found on it, and the box that picks another leaf.

import { h, icon, svg } from "./dom.js";

const MIN_BOX = 0.03; // of the photo's side; less is a tap
const KEY_STEP = 0.05;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));

function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [left, top, Math.max(...xs) - left, Math.max(...ys) - top];
}

/** Over the photo, or `alone` as a silhouette. */
function outline({ width, height, outline: polygons }, { alone }) {
  const d = polygons.map((points) => `M${points.join("L")}Z`).join("");
  const viewBox = (alone ? boundsOf(polygons.flat()) : [0, 0, width, height]).join(" ");
  return svg(
    "svg",
    { class: "overlay", viewBox, role: "img", "aria-label": "The outline that was found" },
    !alone && svg("path", { class: "around", d: `M0,0H${width}V${height}H0Z${d}` }),
    svg("path", { class: "outline", d }),
  );
}

/** Calls `onbox([left, top, right, bottom])` in fractions of the photo, after a drag or Enter. */
function boxPicker(onbox) {
  let box = [0.25, 0.25, 0.75, 0.75];
  let start = null;
  const frame = h("div.box");
  const place = (next) => {
    box = next;
    frame.style.inset = [box[1], 1 - box[2], 1 - box[3], box[0]].map((side) => `${100 * side}%`).join(" ");
  };
  const pointOf = (event) => {
    const { left, top, width, height } = layer.getBoundingClientRect();
    return [clamp((event.clientX - left) / width), clamp((event.clientY - top) / height)];
  };
  const finish = () => box[2] - box[0] > MIN_BOX && box[3] - box[1] > MIN_BOX && onbox(box);
  const handlers = {
    onpointerdown(event) {
      start = pointOf(event);
      layer.setPointerCapture(event.pointerId);
      place([...start, ...start]);
    },
    onpointermove(event) {
      if (!start) return;
      const [x, y] = pointOf(event);
      place([Math.min(x, start[0]), Math.min(y, start[1]), Math.max(x, start[0]), Math.max(y, start[1])]);
    },
    onpointerup() {
      start = null;
      finish();
    },
    onkeydown(event) {
      if (event.key === "Enter") finish();
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      const next = [...box];
      ARROWS[event.key].forEach((direction, axis) => {
        const step = direction * KEY_STEP;
        const size = box[axis + 2] - box[axis];
        if (!event.shiftKey) next[axis] = clamp(box[axis] + step, 0, 1 - size);
        next[axis + 2] = clamp(next[axis] + size + (event.shiftKey ? step : 0), next[axis] + KEY_STEP);
      });
      place(next);
    },
  };
  const label = "Box around the leaf. Arrow keys move it, Shift and arrow keys resize it, Enter confirms.";
  const layer = h("div.picker", { tabindex: 0, role: "application", "aria-label": label, ...handlers }, frame);
  place(box);
  return layer;
}

/** `seen` is this photo's entry in the answer, if there is one yet. */
export function stage(photo, { seen, busy, onbox }) {
  const found = seen?.outline?.length > 0 && outline(seen, { alone: !photo.preview });
  if (!photo.preview) {
    const picture = found || h("div.unshown", {}, icon("picture"));
    const caption = `This browser cannot show the file.${found ? " This is the leaf that was found in it." : ""}`;
    return h("figure.stage.blind", {}, picture, h("figcaption.small", {}, caption));
  }
  const image = h("img", { src: photo.preview, alt: "Your photo", draggable: "false" });
  const print = h("div.print", {}, image, onbox ? boxPicker(onbox) : found, busy && h("div.scan"));
  print.style.setProperty("--ratio", photo.width / photo.height);
  return h("figure.stage", {}, print);
}
