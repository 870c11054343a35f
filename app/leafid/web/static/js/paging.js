// A list that loads a page at a time.

import { get } from "./api.js";
import { button, h } from "./dom.js";
import { toast } from "./notices.js";

const PAGE = 48;

/** `path` answers `{[name]: [...], total, next}`. Resolves once the first page is in `list`. */
export async function paged(list, path, query, name, item) {
  let after = null;
  async function load() {
    const page = await get(`${path}?${new URLSearchParams({ ...query, limit: PAGE, ...(after && { after }) })}`);
    list.append(...page[name].map(item));
    after = page.next;
    more.hidden = after == null;
    return page.total;
  }
  async function loadMore() {
    more.disabled = true;
    await load().catch((error) => toast(error.message));
    more.disabled = false;
  }
  const more = button(".centred", null, "Show more", loadMore);
  return { total: await load(), element: h("div.stack", {}, list, more) };
}
