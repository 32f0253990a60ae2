// Files and folders that are dropped or chosen, as [file, name] pairs.

import { button, h } from "./dom.js";

async function walk(entry) {
  if (entry.isFile) return [[await new Promise((ok, no) => entry.file(ok, no)), entry.fullPath.slice(1)]];
  const reader = entry.createReader();
  const found = [];
  // A reader gives a folder's entries a hundred at a time.
  for (let some; (some = await new Promise((ok, no) => reader.readEntries(ok, no))).length; ) {
    found.push(...(await Promise.all(some.map(walk))).flat());
  }
  return found;
}

export function acceptDrops(signal, take) {
  const on = (type, handle) => addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    handle?.(event);
  }, { signal });
  on("dragover");
  on("dragleave");
  on("drop", async ({ dataTransfer: { items, files } }) => {
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const plain = [...files].map((file) => [file, file.name]);
    await take(entries.length ? (await Promise.all(entries.map(walk))).flat() : plain);
  });
}

export function chooser(label, take, folder = false, style = "") {
  const input = h("input", { type: "file", multiple: true, hidden: true, webkitdirectory: folder });
  input.onchange = async () => {
    const files = [...input.files].map((file) => [file, file.webkitRelativePath || file.name]);
    input.value = "";
    await take(files);
  };
  return [button(label, () => input.click(), style), input];
}
