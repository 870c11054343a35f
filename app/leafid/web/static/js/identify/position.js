// The switch that adds the device's position to a request. The browser is asked only once it is turned on.

import { button } from "../core/dom.js";
import { toast } from "../core/notices.js";

const OPTIONS = { maximumAge: 600_000, timeout: 15_000 };

let lastChosen = null;

// About a kilometre. The service works in cells of 25 km, so it has no use for more.
export const coarse = ({ latitude, longitude }) => ({
  latitude: Number(latitude.toFixed(2)),
  longitude: Number(longitude.toFixed(2)),
});

/** What the switch was last set to, for the next leaf. */
export const devicePosition = () => lastChosen;

export function positionSwitch(position, onchange) {
  function set(value) {
    lastChosen = position = value;
    element.ariaPressed = String(Boolean(value));
    onchange?.(value);
  }
  const refused = () => toast("The browser gave no position. It needs your permission, and HTTPS.");
  const toggle = () =>
    position
      ? set(null)
      : navigator.geolocation.getCurrentPosition(({ coords }) => set(coarse(coords)), refused, OPTIONS);
  const element = button(".quiet", "pin", "Use my location", toggle, {
    "aria-pressed": String(Boolean(position)),
  });
  return element;
}
