// Forms and buttons that wait for the server and show its refusal, on the page or in a dialog.

import { button, h } from "./dom.js";
import { toastError } from "./notices.js";

/** The longest text that the service takes in most fields. */
export const MAX_TEXT = 1000;

/** A button that does its work once, however often it is clicked meanwhile. A failure becomes a toast. */
export function action(selector, iconName, label, work, attributes) {
  async function onclick({ detail: clicks }) {
    // The first click may have put this button under the pointer.
    if (clicks > 1 || element.ariaDisabled) return;
    element.ariaDisabled = "true";
    await Promise.resolve(work()).catch(toastError);
    element.ariaDisabled = null;
  }
  const element = button(selector, iconName, label, onclick, attributes);
  return element;
}

/** `submit` gets the trimmed fields by name. If it throws, the message is shown and what was typed stays. */
export function form(content, actions, submit) {
  const problem = h("p.error", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    for (const control of element.querySelectorAll("input, textarea")) control.value = control.value.trim();
    if (element.ariaBusy || !element.reportValidity()) return;
    element.ariaBusy = "true";
    problem.textContent = "";
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      if (!element.isConnected) toastError(error);
      problem.textContent = error.message;
      problem.scrollIntoView({ block: "nearest" });
    } finally {
      element.ariaBusy = null;
    }
  }
  const element = h("form.stack", { onsubmit }, content, problem, actions);
  return element;
}

/** Of a form's `values`, those that differ from what the form started with. An emptied one becomes null. */
export function changesTo(before, values) {
  const changed = Object.entries(values).filter(([name, value]) => value !== String(before[name] ?? ""));
  return Object.fromEntries(changed.map(([name, value]) => [name, value || null]));
}

function openDialog(selector, label, content) {
  const dialog = h(selector, { "aria-label": label, onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

/** A dialog that only shows something. */
export function display(title, content, { wide = true } = {}) {
  const close = button(".quiet", "close", null, () => dialog.close(), { "aria-label": "Close" });
  const header = h("header.row.apart.unbroken", {}, h("h2", {}, title), close);
  const dialog = openDialog(
    wide ? "dialog.wide" : "dialog",
    header.textContent,
    h("div.stack", {}, header, content),
  );
}

/** A dialog with a form. `submit(values, signal)`: the signal is aborted if the user leaves meanwhile. */
export function ask({ title, content, action: label, submit, wide = false }) {
  const leaving = new AbortController();
  const actions = h(
    "div.row.end",
    {},
    button(".quiet", null, "Cancel", () => dialog.close()),
    h("button.primary", {}, label),
  );
  const dialog = openDialog(
    wide ? "dialog.wide" : "dialog",
    title,
    form([h("h2", {}, title), content], actions, async (values) => {
      await submit(values, leaving.signal);
      dialog.close();
    }),
  );
  dialog.addEventListener("close", () => leaving.abort(new Error("Cancelled.")));
}
