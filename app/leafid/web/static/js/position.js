// The switch that adds the device's position to a request. The browser is asked only once it is turned on.

import { button } from "./dom.js";
import { toast } from "./notices.js";

const OPTIONS = { maximumAge: 600_000, timeout: 15_000 };

// About a kilometre. The service works in cells of 25 km, so it has no use for more.
export const coarse = ({ latitude, longitude }) => ({ latitude: latitude.toFixed(2), longitude: longitude.toFixed(2) });

export function positionSwitch(onchange) {
  let position = null;
  const set = (value) => {
    position = value;
    element.ariaPressed = String(Boolean(value));
    onchange();
  };
  const refused = () => toast("The browser gave no position. It needs your permission, and HTTPS.");
  const toggle = () =>
    position ? set(null) : navigator.geolocation.getCurrentPosition(({ coords }) => set(coords), refused, OPTIONS);
  const element = button(".quiet", "pin", "Use my location", toggle, { "aria-pressed": "false" });
  return { element, current: () => position };
}
