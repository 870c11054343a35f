// Pictures that only a curator may see. An `<img>` cannot send the key, so they are fetched, and nothing
// caches them.

import { download } from "../core/api.js";
import { button, h, showFile } from "../core/dom.js";
import { display } from "../core/forms.js";

const KINDS = {
  frame: "with the outline that was found",
  cutout: "cut out for the public",
  preview: "as it was taken",
};

/** Of the reference or contribution at `path`. It is fetched once it comes into view. */
export function privatePicture(path, kind, name) {
  const image = h("img.frame", { alt: `${name}, ${KINDS[kind]}` });
  const watcher = new IntersectionObserver(
    async (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      const blob = await download(`${path}/${kind}`).catch(() => null); // then the text stands in for it
      if (blob) showFile(image, blob);
    },
    { rootMargin: "400px" },
  );
  watcher.observe(image);
  return image;
}

export function enlargeable(path, kind, name) {
  function enlarge() {
    const pair = h(
      "div.columns",
      {},
      privatePicture(path, "frame", name),
      privatePicture(path, "cutout", name),
    );
    display(name, [h("div.whole", {}, privatePicture(path, "preview", name)), pair]);
  }
  return button(".zoom", "search", privatePicture(path, kind, name), enlarge, {
    "aria-label": `Enlarge ${name}`,
  });
}
