// An invitation: a link that ends in `#/join/KEY`.

import { caller, holderOf, may, rememberField, signIn } from "../core/access.js";
import { h } from "../core/dom.js";
import { form } from "../core/forms.js";
import { replaceAddress } from "../core/router.js";

const INVITED_TO = {
  identify: "identify leaves with this library",
  contribute: "contribute photos to this library",
  admin: "manage this library",
};

let offered = null;

export async function joinView(key) {
  offered = key || offered;
  replaceAddress("#/join"); // so that neither Back nor a copied address holds the key
  if (!offered) throw new Error("Open the invitation's link again.");
  const holder = await holderOf(offered);
  const isAdmin = may("admin", holder);
  const replaced = caller()?.key !== holder.key && caller()?.name;
  async function accept({ remember }) {
    await signIn({ key: offered, remember }, holder.role);
    offered = null;
    location.replace(isAdmin ? "#/manage" : "#/");
  }
  return h(
    "section.card.narrow.stack",
    {},
    h("h1", {}, "Welcome"),
    h("p", {}, `You are invited to ${INVITED_TO[holder.role]}, as `, h("b", {}, holder.name), "."),
    replaced && h("p.note.warn", {}, `This takes the place of the key of ${replaced}, which is in use here.`),
    form(rememberField(!isAdmin), h("button.primary", {}, "Accept the invitation"), accept),
  );
}
