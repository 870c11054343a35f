// Building elements. Strings only ever become text nodes or attribute values, never markup.

const SVG = "http://www.w3.org/2000/svg";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** `h("p.soft.small", {id: "x"}, "text", child)`. Children that are null, false or "" are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

export const show = (parent, ...children) => parent.replaceChildren(...present(children));

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `#i-${name}` }));

export const button = (selector, iconName, label, onclick, attributes = {}) =>
  h(`button${selector}`, { type: "button", onclick, ...attributes }, iconName && icon(iconName), label);

const labelled = (label, control, hint) => h("label.field", {}, label, control, hint && h("small", {}, hint));

export const field = (label, attributes, hint) => labelled(label, h("input", attributes), hint);

export const longField = (label, { value, ...attributes }, hint) =>
  labelled(label, h("textarea", { rows: 3, ...attributes }, value), hint);

/** `choices` are `[value, text]` pairs. */
export function choiceField(label, { value: chosen, ...attributes }, choices, hint) {
  const options = choices.map(([value, text]) =>
    h("option", { value, selected: String(value) === String(chosen) }, text),
  );
  return labelled(label, h("select", attributes, options), hint);
}

export const checkbox = (label, attributes) =>
  h("label.row.small", {}, h("input", { type: "checkbox", ...attributes }), label);

/** `rows` are `[term, value]` pairs. Those without a value are left out. */
export const facts = (selector, rows) =>
  h(
    selector,
    {},
    rows.map(
      ([term, value]) => (value || value === 0) && h("div", {}, h("dt", {}, term), h("dd", {}, value)),
    ),
  );

/** Shows a file in an `<img>` or an SVG `<image>`, and frees its address afterwards. */
export function showFile(image, blob) {
  const address = URL.createObjectURL(blob);
  for (const end of ["load", "error"]) image.addEventListener(end, () => URL.revokeObjectURL(address));
  image.setAttribute(image instanceof SVGElement ? "href" : "src", address);
  return image;
}
