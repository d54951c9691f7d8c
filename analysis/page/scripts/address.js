// The whole view is in the address, as #place?name=value. Controls change the address, and only
// the address changes the page, so a link, a reload and Back all show the same.
const views = [];

function readAddress() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  // An id can have letters that the address encodes.
  const decoded = new URLSearchParams(`place=${place}`).get("place");
  return { place: decoded, settings: new URLSearchParams(query) };
}

// An empty value takes a setting away.
function addressWith(changes, place = readAddress().place) {
  const { settings } = readAddress();
  for (const [name, value] of Object.entries(changes)) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  return `#${place}${settings.size ? `?${settings}` : ""}`;
}

function go(changes, { replace = false } = {}) {
  const address = addressWith(changes);
  if (address === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", address);
  showAddress({ stay: true });
}

function showAddress({ stay = false } = {}) {
  const { place, settings } = readAddress();
  for (const view of views) view({ place, settings, stay });
}

const listIn = (settings, name) => (settings.get(name) ?? "").split(" ").filter(Boolean);

addEventListener("hashchange", () => showAddress());
