// Giving a photo a scale: two points on it, and how far apart they really are.

import { field, h } from "../core/dom.js";
import { ask } from "../core/forms.js";
import { ARROWS, clamp, followDrags, photoUnder } from "./stage.js";

const OFFERED_POINTS = [
  [0.3, 0.5],
  [0.7, 0.5],
];
const KEY_STEP = 0.002;
const SHIFT_KEY_STEP = 0.02;

/** A press puts the next point there. Once both are placed, it takes the nearer one. */
function pointPicker(earlier) {
  const points = [...(earlier ?? OFFERED_POINTS)];
  const unplaced = new Set(earlier ? [] : [0, 1]);
  function draw() {
    marks.forEach((mark, at) => {
      Object.assign(mark.style, { left: `${100 * points[at][0]}%`, top: `${100 * points[at][1]}%` });
      mark.classList.toggle("unplaced", unplaced.has(at));
    });
  }
  function place(at, [x, y], [right, down] = [0, 0]) {
    points[at] = [clamp(x + right), clamp(y + down)];
    unplaced.delete(at);
    draw();
  }
  const marks = points.map((_, at) => {
    function onkeydown(event) {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      place(
        at,
        points[at],
        ARROWS[event.key].map((way) => way * (event.shiftKey ? SHIFT_KEY_STEP : KEY_STEP)),
      );
    }
    const label = `Point ${at + 1}. Arrow keys move it, and faster with Shift.`;
    return h("div.point", { tabindex: 0, role: "application", "aria-label": label, onkeydown });
  });
  const layer = h("div.picker", {}, marks);
  followDrags(layer, (start, target) => {
    const distances = points.map(([x, y]) => Math.hypot(x - start[0], y - start[1]));
    const [at = distances.indexOf(Math.min(...distances))] = unplaced;
    const held = marks.indexOf(target);
    if (held < 0 || unplaced.has(held)) {
      place(at, start);
      return (point) => place(at, point);
    }
    // So that a finger need not hide the point.
    const grip = points[held].map((share, axis) => share - start[axis]);
    return (point) => place(held, point, grip);
  });
  draw();
  return { layer, points: () => (unplaced.size ? null : points) };
}

/** `onscale` gets `{points, mm}`, with the points in fractions of the photo. */
export function askScale(photo, onscale) {
  const picker = pointPicker(photo.scale?.points);
  const distance = {
    name: "mm",
    type: "number",
    min: 0.1,
    step: "any",
    required: true,
    value: photo.scale?.mm,
  };
  ask({
    title: "Set the scale",
    action: "Measure",
    wide: true,
    content: [
      h(
        "p.soft.small",
        {},
        "Mark two points that lie level with the leaf, far apart, such as the ends of a ruler.",
      ),
      photoUnder(photo, picker.layer),
      field("Their distance in millimetres", distance),
    ],
    submit({ mm }) {
      if (!picker.points()) throw new Error("Mark both points on the photo first.");
      return onscale({ points: picker.points(), mm });
    },
  });
}
