// A list that loads a page at a time. The address keeps how much of it is on show.

import { get } from "./api.js";
import { h } from "./dom.js";
import { action } from "./forms.js";
import { route, setQuery, withQuery } from "./router.js";

const PAGE = 48;

/**
 * `path` answers `{[name]: [...], total, next}`, and `item` makes an element of each. Resolves once `list` is
 * filled.
 */
export async function paged(list, { path, query, name, item, read = get }) {
  const wanted = Number(route().query.shown) || PAGE;
  let [after, loaded] = [null, 0];
  async function load() {
    const page = await read(withQuery(path, { ...query, limit: PAGE, after }));
    list.append(...page[name].map(item));
    [after, loaded] = [page.next, loaded + PAGE];
    more.hidden = after == null;
    return page.total;
  }
  const more = action(".centred", null, "Show more", () => {
    setQuery({ shown: loaded + PAGE });
    return load();
  });
  const total = await load();
  while (after != null && loaded < wanted) await load();
  return { total, element: h("div.stack", {}, list, more) };
}
