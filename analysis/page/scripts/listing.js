// The counts of what matches: in words, by document and by run.
const MOST_LISTED = 200;

function inTheSample({ documents, total }) {
  return documents.length < total ? ` in the sample of ${documents.length} of ${total} documents` : "";
}

function foundInWords(corpus, runs, rows) {
  const bySide = runs.map((run, number) => {
    const { documents, spans, faults } = totals(rows, number);
    const withFaults = faults ? ` and ${counted(faults, "syntax or parse fault")}` : "";
    return `${run.name}: ${counted(spans, "span")}${withFaults} in ${counted(documents, "document")}`;
  });
  const sample = inTheSample(corpus) && `,${inTheSample(corpus)}`;
  return bySide.map((words) => `${words}${sample}.`).join(" ");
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
    ["document", "matching spans", "errors", ...(isPair ? ["the other run's errors", "spans that differ"] : [])],
    rows.slice(0, MOST_LISTED).map(({ id, sides, difference }) => [
      id,
      { document: id },
      sides[0].match?.spans.length ?? 0,
      ...sides.map(({ found }) => found.errors),
      ...(isPair ? [difference] : []),
    ]),
  );
}

// Each run takes the place of the first, so "differs" still compares it with the second.
function runsTable(corpus, [, other], view) {
  const beside = view.show === "differs" && other ? [other] : [];
  const rows = corpus.runs.map((run) => {
    const { documents, spans, faults } = totals(matchingDocuments(corpus, [run, ...beside], view), 0);
    return [run.name, { run: run.id, other: other?.id ?? "none", document: "" }, documents, spans, faults];
  });
  return countsTable(`Matches${inTheSample(corpus)}`, ["run", "documents", "spans", "faults"], rows);
}
