// Files from the user: by a chooser, a paste, or a drop that may hold folders. Each comes as `{file,
// folder}`, where `folder` is its path from the chosen folder on. And files for the user.

import { download } from "./api.js";
import { button, h } from "./dom.js";

export const PICTURES = "image/*,.heic,.heif,.avif,.tif,.tiff";

const SAVING_MS = 60_000;

export function chooser(selector, iconName, label, attributes, onfiles) {
  const onchange = () => {
    const chosen = [...input.files].map((file) => ({
      file,
      folder: file.webkitRelativePath.replace(/\/[^/]*$/, ""),
    }));
    input.value = "";
    if (chosen.length) onfiles(chosen);
  };
  const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
  return [button(selector, iconName, label, () => input.click()), input];
}

async function filesIn(entry, folder) {
  if (entry.isFile) return [{ file: await new Promise((...done) => entry.file(...done)), folder }];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((...done) => reader.readEntries(...done))).length;) {
    for (const child of batch)
      found.push(await filesIn(child, folder ? `${folder}/${entry.name}` : entry.name));
  }
  return found.flat();
}

export function acceptDrops(target, onfiles) {
  target.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    target.classList.add("dropping");
  });
  target.addEventListener("dragleave", () => target.classList.remove("dropping"));
  target.addEventListener("drop", async (event) => {
    target.classList.remove("dropping");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    event.preventDefault();
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : [{ file: item.getAsFile() }];
    });
    onfiles((await Promise.all(found)).flat());
  });
}

/** For the view on show. It takes the place of the one before. */
export function acceptPastes(view, onfiles) {
  document.onpaste = ({ clipboardData: { files } }) => {
    if (view.isConnected && files.length) onfiles([...files].map((file) => ({ file })));
  };
}

/** A plain link could not send the key. */
export async function save(path, name) {
  const address = URL.createObjectURL(await download(path));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), SAVING_MS);
}
