// Saves or copies one of the files that the page holds. A table's rows are in the order shown.
let savedFiles;

function contentOf(name) {
  savedFiles ??= JSON.parse(byId("saved-files").textContent);
  const content = savedFiles[name];
  if (typeof content === "string") return content;
  if (content.base64) return Uint8Array.from(atob(content.base64), (character) => character.charCodeAt(0));
  const { table, rows } = sortables.find((each) => name.replace(/\.\w+$/, "") === each.table.dataset.file);
  const order = [...table.tBodies[0].rows].map((row) => rows.indexOf(row));
  const text = ([block, from, to]) => order.slice(from, to).map((row) => content.blocks[block][row]).join("");
  return content.pieces.map((piece) => (typeof piece === "string" ? piece : text(piece))).join("");
}

function save(name) {
  const href = URL.createObjectURL(new Blob([contentOf(name)], { type: "application/octet-stream" }));
  const download = name.replace(/^(tables|figures)\//, "").replaceAll("/", "-");
  element("a", "", [], { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function copy(name, status) {
  try {
    await navigator.clipboard.writeText(contentOf(name));
    status.textContent = "Copied.";
  } catch {
    status.textContent = "The browser refused to copy it. Save it instead.";
  }
}

addEventListener("click", ({ target }) => {
  if (target.dataset?.save) save(target.dataset.save);
  if (target.dataset?.copy) copy(target.dataset.copy, target.nextElementSibling);
});
