// The Keys tab: inviting someone, and revoking their key.

import { caller } from "../core/access.js";
import { call, get } from "../core/api.js";
import { button, choiceField, field, h, show } from "../core/dom.js";
import { day } from "../core/format.js";
import { ask, display, form } from "../core/forms.js";

const ROLES = {
  contribute: "Volunteer: may contribute",
  identify: "Visitor: may use a private library",
  admin: "Curator: may do everything",
};
const THIS_COMPUTER = /^(localhost|127\.|\[::1\])/;

/** Browsers offer the clipboard on HTTPS and localhost alone. Elsewhere the text is left selected. */
function copyable(label, value) {
  const text = field(label, { value, readonly: true });
  async function copy() {
    text.control.select();
    const copied = await navigator.clipboard?.writeText(value).then(
      () => true,
      () => false,
    );
    if (copied) copyButton.textContent = "Copied";
  }
  const copyButton = button("", null, "Copy", copy, { "aria-live": "polite" });
  return h("div.copyable", {}, text, copyButton);
}

function showInvitation({ name, key, url, qr_code: qrCode }) {
  const local = THIS_COMPUTER.test(new URL(url).hostname);
  const content = [
    h(
      "p.soft.small",
      {},
      "Show them the code, or send the link. Either gives anyone the key, and is shown only this once.",
    ),
    local &&
      h(
        "p.note.warn",
        {},
        "This link works only on this computer. Make invitations at the address that phones use.",
      ),
    h("img.qr", { src: qrCode, alt: "The invitation as a QR code" }),
    copyable("Invitation link", url),
    copyable("The key alone, for an app", key),
  ];
  display(`Invitation for ${name}`, content, { wide: false });
}

export async function keysView() {
  const list = h("ul.card.entries", { "aria-label": "Keys" });

  function revoke(name) {
    ask({
      title: `Revoke the key of ${name}?`,
      action: "Revoke",
      content: h("p.soft", {}, "It stops working at once, and for good. What was contributed with it stays."),
      submit: async () => showKeys(await call("POST", `admin/keys/${encodeURIComponent(name)}/revoke`)),
    });
  }

  function control({ name, revoked_at: revoked }) {
    if (revoked) return h("span.chip.bad", {}, `Revoked ${day(revoked)}`);
    if (name === caller().name) return h("span.chip.good", {}, "Yours");
    return button(".quiet.danger", null, "Revoke", () => revoke(name), { "aria-label": `Revoke ${name}` });
  }

  function showKeys({ keys }) {
    const about = (key) =>
      h(
        "div.stack.tight",
        {},
        h("b", {}, key.name),
        h("span.soft.small", {}, `${ROLES[key.role]} · ${day(key.created_at)}`),
      );
    show(
      list,
      keys.reverse().map((key) => h("li.entry", {}, about(key), control(key))),
    );
  }

  async function invite(json) {
    showInvitation(
      await call("POST", "admin/keys", { json: { ...json, name: json.name.replace(/\s+/g, "-") } }),
    );
    maker.reset();
    showKeys(await get("admin/keys"));
  }

  const fields = [
    h("h2", {}, "Invite someone"),
    field("Who or what will use it", { name: "name", required: true, maxlength: 64, autocomplete: "off" }),
    choiceField("Role", { name: "role" }, Object.entries(ROLES)),
  ];
  const maker = form(fields, h("button.primary", {}, "Make a key"), invite);
  showKeys(await get("admin/keys"));
  return h("div.halves", {}, h("div.card", {}, maker), list);
}
