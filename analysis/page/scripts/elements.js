// Making elements. Source text and model output only ever become text nodes.
const byId = (id) => document.getElementById(id);
const spaced = (name) => name.replaceAll("_", " ");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, children = [], properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  if (className) node.className = className;
  for (const child of children) node.append(child);
  return node;
}

const paragraph = (className, text) => element("p", className, [text]);

// Whatever scrolls must be reachable by keyboard.
function scrollable(node, name) {
  return Object.assign(node, { tabIndex: 0, role: "group", ariaLabel: name });
}

function fill(select, entries, chosen) {
  const signature = JSON.stringify(entries);
  if (select.filledWith !== signature) {
    select.replaceChildren();
    for (const [value, name] of entries) select.append(new Option(name, value));
    select.filledWith = signature;
  }
  select.value = chosen;
}
