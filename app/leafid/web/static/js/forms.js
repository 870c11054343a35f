// Forms that wait for the server and show its refusal in place, on the page or in a dialog.

import { button, h } from "./dom.js";

/** `submit` gets the fields by name. If it throws, the message is shown and what was typed stays. */
export function form(content, actions, submit) {
  const problem = h("p.error", { role: "alert" });
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    problem.textContent = "";
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      problem.textContent = error.message;
    } finally {
      busy = false;
    }
  }
  const element = h("form.stack", { onsubmit }, content, problem, actions);
  return element;
}

export function openDialog(selector, label, content) {
  const dialog = h(selector, { "aria-label": label, onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function ask({ title, content, action, submit }) {
  const actions = h(
    "div.row.end",
    {},
    button(".quiet", null, "Cancel", () => dialog.close()),
    h("button.primary", {}, action),
  );
  const dialog = openDialog(
    "dialog",
    title,
    form([h("h2", {}, title), content], actions, async (values) => {
      await submit(values);
      dialog.close();
    }),
  );
}
