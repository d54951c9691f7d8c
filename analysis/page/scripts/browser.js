// The document browser: its controls, drawn from the address.
const CHOICES = { filter: "show", within: "in", order: "order" };
let browsed = { rows: [], position: -1 };

// `lacking` names whatever the address asks for and this report does not hold.
function viewIn(settings) {
  const corpus = runWithId(settings.get("run"))?.corpus ?? corpora()[0];
  const run = (name) => corpus.runs.find(({ id }) => id === settings.get(name));
  const first = run("run") ?? corpus.runs[0];
  const second = settings.has("other") ? run("other") : corpus.runs.find((each) => each !== first);
  const isLost = (name) => settings.has(name) && settings.get(name) !== "none" && !run(name);
  const [show, within, order] = Object.entries(CHOICES).map(([id, name]) => {
    const values = [...byId(id).options].map(({ value }) => value);
    return values.includes(settings.get(name)) ? settings.get(name) : values[0];
  });
  const lacking = isLost("run") || isLost("other") ? ["a run"] : [];
  if (settings.has("document") && !corpus.documents.some(({ id }) => id === settings.get("document"))) {
    lacking.push("a document");
  }
  const runs = second ? [first, second] : [first];
  const exactly = Object.keys(EXACT_FILTERS).filter((name) => settings.has(name)).map((name) => [name, settings.get(name)]);
  const [ids, against] = [listIn(settings, "among"), listIn(settings, "against")];
  const among = ids.includes(first.id) && ids.every(runWithId)
    ? ids.map((id, number) => ({ ...runWithId(id), other: runWithId(against[number])?.run }))
    : [];
  return { corpus, runs, show, within, order, search: settings.get("search") ?? "", exactly, among, lacking };
}

function showControls({ corpus, runs, show, within, order, search, exactly, lacking }) {
  const names = corpus.runs.map(({ id, name }) => [id, name]);
  fill(byId("corpus"), corpora().map((each) => [each.runs[0].id, each.name]), corpus.runs[0].id);
  fill(byId("run-a"), names, runs[0].id);
  fill(byId("run-b"), [["none", "nothing"], ...names], runs[1]?.id ?? "none");
  for (const [id, value] of Object.entries({ filter: show, within, order, search })) {
    if (byId(id).value !== value) byId(id).value = value;
  }
  byId("exactly").replaceChildren(...exactly.map(([name, value]) => (
    element("button", "", [`${EXACT_FILTERS[name]} “${value}” ×`], { type: "button", title: "Remove this filter", onclick: () => change({ [name]: "" }) })
  )));
  byId("stale").hidden = !lacking.length;
  byId("stale").textContent = `The address names ${lacking.join(" and ")} that this report does not hold, so another view is shown.`;
}

function showPosition({ documents, total }, { rows, position }) {
  const sample = documents.length < total ? ` The report holds a sample of ${documents.length} of ${total}.` : "";
  byId("position").textContent = (rows.length ? `${position + 1} of ${rows.length}.` : "No document matches.") + sample;
  fill(byId("document"), rows.map(({ id }) => [id, id]), rows[position]?.id ?? "");
  // A disabled button would lose the keyboard's focus.
  byId("previous").ariaDisabled = position <= 0;
  byId("next").ariaDisabled = position >= rows.length - 1;
}

views.push(({ settings }) => {
  if (byId("documents").hidden) return;
  const view = viewIn(settings);
  const { corpus, runs } = view;
  const rows = matchingDocuments(corpus, runs, view);
  const position = Math.max(rows.findIndex(({ id }) => id === settings.get("document")), 0);
  browsed = { rows, position };
  showControls(view);
  showPosition(corpus, browsed);
  byId("found").textContent = foundInWords(view, rows);
  for (const [id, table] of [
    ["matching-documents", () => documentsTable(corpus, runs, rows)],
    ["matching-runs", () => runsTable(view)],
  ]) {
    const list = byId(id).querySelector(".scroll");
    const focused = [...list.querySelectorAll("a")].indexOf(document.activeElement);
    list.replaceChildren(...(byId(id).open ? [table()] : []));
    list.querySelectorAll("a")[focused]?.focus();
  }
  const row = rows[position];
  const isNarrowed = (view.show !== "any" && unitOf(view.show) === "span") || Boolean(view.search.trim());
  ["side-a", "side-b"].forEach((id, number) => {
    const parts = row?.sides[number] ? side(runs[number], corpus.documents[row.index], row.sides[number], isNarrowed) : [];
    byId(id).replaceChildren(element("div", "", parts));
  });
});

// Both runs and the document enter the address, so that a link does not rest on today's defaults.
function change(changes, options) {
  const shown = { run: byId("run-a").value, other: byId("run-b").value, document: byId("document").value };
  go({ ...shown, ...changes }, options);
}

for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).onclick = () => {
    const row = browsed.rows[browsed.position + step];
    if (row) change({ document: row.id });
  };
}
for (const id of ["run-a", "run-b", "document"]) byId(id).onchange = () => change({});
for (const [id, name] of Object.entries(CHOICES)) {
  // A new order starts from its top. Under a new filter the document stays, if it passes.
  const fromTheTop = id === "order" ? { document: "" } : {};
  const others = id === "filter" ? Object.fromEntries(Object.keys(EXACT_FILTERS).map((each) => [each, ""])) : {};
  byId(id).onchange = ({ target }) => change({ [name]: target.selectedIndex ? target.value : "", ...fromTheTop, ...others });
}
byId("corpus").onchange = ({ target }) => change({ run: target.value, other: "", document: "" });
// One search is one step for Back, however many keys it took.
byId("search").oninput = ({ target }) => {
  change({ search: target.value, document: "" }, { replace: readAddress().settings.has("search") });
};
for (const form of document.forms) form.onsubmit = (event) => event.preventDefault();
