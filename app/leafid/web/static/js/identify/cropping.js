// Picking one leaf of a photo with a box, by pointer, touch or keyboard.

import { button, h } from "../core/dom.js";
import { ask, closeDialogs } from "../core/forms.js";
import { ARROWS, clamp, followDrags, insetOf, photoUnder } from "./stage.js";

const OFFERED_BOX = [0.25, 0.25, 0.75, 0.75];
const MIN_SIDE = 0.04; // of the photo's; less is a tap
const KEY_STEP = 0.05;
// Each corner as the places of its x and y in a box.
const CORNERS = [
  [0, 1],
  [2, 1],
  [2, 3],
  [0, 3],
];
const LABEL = "Box around the leaf. Arrow keys move it, Shift and arrow keys resize it, Enter confirms.";

const between = ([x1, y1], [x2, y2]) => [
  Math.min(x1, x2),
  Math.min(y1, y2),
  Math.max(x1, x2),
  Math.max(y1, y2),
];

function moved(box, step) {
  const [x, y] = step.map((share, axis) => clamp(share, -box[axis], 1 - box[axis + 2]));
  return [box[0] + x, box[1] + y, box[2] + x, box[3] + y];
}

const resized = ([left, top, right, bottom], [x, y]) => [left, top, clamp(right + x), clamp(bottom + y)];

function boxPicker(box) {
  const handles = CORNERS.map(() => h("span.handle"));
  const frame = h("div.box", {}, handles);
  function place(next) {
    if (next[2] - next[0] > MIN_SIDE && next[3] - next[1] > MIN_SIDE) box = next;
    frame.style.inset = insetOf(box);
  }
  function onkeydown(event) {
    if (event.key === "Enter") layer.closest("form").requestSubmit();
    else if (ARROWS[event.key])
      place(
        (event.shiftKey ? resized : moved)(
          box,
          ARROWS[event.key].map((way) => way * KEY_STEP),
        ),
      );
    else return;
    event.preventDefault();
  }
  const layer = h(
    "div.picker",
    { tabindex: 0, role: "application", "aria-label": LABEL, autofocus: true, onkeydown },
    frame,
  );
  followDrags(layer, (start, target) => {
    const before = box;
    if (target === frame) return ([x, y]) => place(moved(before, [x - start[0], y - start[1]]));
    const corner = handles.indexOf(target);
    const fixed = corner < 0 ? start : CORNERS[(corner + 2) % 4].map((side) => before[side]);
    return (point) => place(between(fixed, point));
  });
  place(box);
  return { layer, box: () => box };
}

/** `oncrop` gets the box, or null for the whole photo. */
export function crop(photo, oncrop) {
  const picker = boxPicker(photo.crop ?? OFFERED_BOX);
  function useWhole() {
    closeDialogs();
    oncrop(null);
  }
  ask({
    title: "Pick one leaf",
    action: "Use this box",
    wide: true,
    content: [
      photoUnder(photo, picker.layer),
      h(
        "div.row.apart",
        {},
        h("p.soft.small", {}, "Move the box, pull its corners, or drag a new one."),
        photo.crop && button("", null, "Use the whole photo", useWhole),
      ),
    ],
    submit: () => oncrop(picker.box()),
  });
}
