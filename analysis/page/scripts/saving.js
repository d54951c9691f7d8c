// Saves or copies one of the files that the page holds. A picture is a list of one base64 string.
let savedFiles;

function contentOf(name) {
  savedFiles ??= JSON.parse(byId("saved-files").textContent);
  const content = savedFiles[name];
  if (typeof content === "string") return content;
  return Uint8Array.from(atob(content[0]), (character) => character.charCodeAt(0));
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
