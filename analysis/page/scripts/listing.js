// The counts of what matches: in words, by document and by run.
const MOST_LISTED = 200;

function inTheSample({ documents, total }) {
  return documents.length < total ? ` in the sample of ${documents.length} of ${total} documents` : "";
}

function inWords({ documents, count, items }, unit) {
  if (unit === "document") return counted(documents, "document");
  const others = unit === "span" && items ? ` and ${counted(items, "rejected item")}` : "";
  return `${counted(count, unit)}${others} in ${counted(documents, "document")}`;
}

function foundInWords(view, rows) {
  const unit = unitOf(view.show);
  const sentences = view.runs.map((run, number) => `${run.name}: ${inWords(totals(rows, number), unit)}`);
  if (view.among.length) {
    const each = runsBehind(view);
    const sum = (name) => each.reduce((total, own) => total + own[name], 0);
    const together = { documents: sum("documents"), count: sum("count"), items: sum("items") };
    sentences.unshift(`These ${each.length} runs together: ${inWords(together, unit)}`);
  }
  const sample = inTheSample(view.corpus) && `,${inTheSample(view.corpus)}`;
  const lacksText = !view.corpus.withText && view.search.trim() && ["any", "mention"].includes(view.within);
  const why = lacksText ? " This report is source-free, so it holds no mention that a search could find." : "";
  return sentences.map((words) => `${words}${sample}.`).join(" ") + why;
}

// A row is its link's text, the changes that the link makes to the address, and its counts.
function countsTable(caption, headings, rows) {
  const head = element("tr", "", headings.map((text, column) => element("th", column ? "figure" : "", [text])));
  const body = rows.map(([text, changes, ...counts]) => element("tr", "", [
    element("td", "", [element("a", "", [text], { href: addressWith(changes) })]),
    ...counts.map((count) => element("td", "figure", [String(count)])),
  ]));
  const parts = [element("caption", "note", [caption]), element("thead", "", [head]), element("tbody", "", body)];
  return element("table", "", parts);
}

function documentsTable(corpus, runs, rows) {
  const isPair = runs.length > 1;
  const cut = rows.length > MOST_LISTED ? `The first ${MOST_LISTED} of ` : "";
  return countsTable(
    `${cut}${counted(rows.length, "document")}${inTheSample(corpus)}`,
    ["document", "matches", "errors", ...(isPair ? ["the other run's errors", "spans that differ"] : [])],
    rows.slice(0, MOST_LISTED).map(({ id, sides, difference }) => [
      id,
      { document: id },
      sides[0].match?.count ?? 0,
      ...sides.map(({ found }) => found.errors),
      ...(isPair ? [difference] : []),
    ]),
  );
}

// Each run takes the place of the first, so a filter that compares still has the second.
function runsTable(view) {
  const { corpus, runs: [, other] } = view;
  const among = view.among.length ? view.among : corpus.runs.map((run) => ({ corpus, run, other }));
  const rows = runsBehind({ ...view, among }).map((own) => [
    own.corpus === corpus ? own.run.name : `${own.corpus.name} · ${own.run.name}`,
    { run: own.run.id, other: own.other?.id ?? "none", document: "" },
    own.documents,
    own.count,
  ]);
  return countsTable(`Matches${inTheSample(corpus)}`, ["run", "documents", "matches"], rows);
}
