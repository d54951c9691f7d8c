// Shows the section that holds the address's place, with the folds that the address has open.
const sections = [...document.querySelectorAll("main > section")];
const folds = [...document.querySelectorAll("details[id]")];
let shownPlace = null;

views.push(({ place, settings, stay }) => {
  const target = byId(place);
  const current = target?.closest("main > section") ?? sections[0];
  for (const section of sections) section.hidden = section !== current;
  for (const link of document.querySelectorAll("nav a")) {
    const id = link.hash.slice(1).split("?")[0];
    link.href = addressWith({}, id);
    link.ariaCurrent = id === current.id ? "page" : null;
  }
  const open = listIn(settings, "open");
  for (const fold of folds) fold.open = open.includes(fold.id) || fold === target;
  const left = !stay && history.state?.left;
  if (left) requestAnimationFrame(() => returnTo(left));
  else if (target && !stay && place !== shownPlace) moveTo(target, shownPlace === null);
  shownPlace = place;
});

// Back returns to the link that was followed, which the browser cannot find in a hidden section.
const linksOfTheReport = [...document.querySelectorAll("main a[href^='#']")];

addEventListener("click", ({ target }) => {
  const link = linksOfTheReport.indexOf(target.closest("a"));
  if (link >= 0) history.replaceState({ left: { link, top: scrollY } }, "");
});

function returnTo({ link, top }) {
  linksOfTheReport[link]?.focus({ preventScroll: true });
  scrollTo(0, top);
}

// The link that was followed may now be hidden, which would leave the keyboard nowhere.
function moveTo(target, isOpening) {
  if (isOpening && sections.includes(target)) return;
  const focused = target.querySelector(":scope > summary") ?? Object.assign(target, { tabIndex: -1 });
  if (!document.activeElement.closest("nav")) focused.focus({ preventScroll: true });
  target.scrollIntoView();
}

for (const fold of folds) {
  fold.firstElementChild.addEventListener("click", (event) => {
    event.preventDefault();
    const open = folds.filter((other) => other.open !== (other === fold)).map(({ id }) => id);
    // A fold that is the address's place would open again.
    const place = readAddress().place === fold.id ? fold.closest("section").id : undefined;
    history.replaceState(null, "", addressWith({ open: open.join(" ") }, place));
    showAddress({ stay: true });
  });
}
