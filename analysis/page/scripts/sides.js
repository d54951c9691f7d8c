// One run on one document: its text, its candidates and its raw output.
function spanRow(span, source) {
  const offsets = offsetsOf(span);
  const [show, hide] = [span, null].map((pointed) => () => point(source, pointed));
  const onclick = () => {
    show();
    source.querySelector(".pointed").scrollIntoView({ block: "center" });
  };
  const isMarked = Boolean(source && offsets);
  const cells = [
    [element("i", `symbol ${span.route}`), spaced(span.name)],
    [element("bdi", "", [span.mention ?? span.source ?? ""])],
    [span.label],
    [isMarked ? element("button", "", [offsets], { onfocus: show, onblur: hide, onclick }) : offsets],
    [[span.confidence === undefined ? "" : `confidence ${span.confidence}`, span.note].filter(Boolean).join("; ")],
  ];
  const pointing = isMarked ? { onmouseenter: show, onmouseleave: hide } : {};
  return element("tr", "", cells.map((content) => element("td", "", content)), pointing);
}

function rejection({ number, reason, quote }) {
  return `${number ? `item ${number}` : "an item"} rejected: ${reason}${quote ? `: “${quote}”` : ""}`;
}

function rawOutput({ stretch, output, faults, items }, several) {
  const problems = [...faults, ...items.map(rejection)];
  if (output === null && !problems.length) return [];
  const written = output ? scrollable(element("pre", "", [output]), "Raw output") : paragraph("note", "empty");
  return [
    ...(several ? [paragraph("note", `The window ${stretch.join("–")}`)] : []),
    ...problems.map((problem) => paragraph("fault", problem)),
    ...(output === null ? [] : [written]),
  ];
}

function side(run, source, { found, match }, isNarrowed) {
  const { counts, answers, candidates, gold } = found;
  const characters = charactersOf(source);
  // A looping model repeats a span hundreds of times, and one line says as much.
  const distinct = new Map(candidates.filter(isGrounded).map((c) => [`${spanKey(c)} ${c.route}`, c]));
  const marked = characters && markedText(characters, gold, [...distinct.values()]);
  const all = [...candidates, ...gold.filter(({ route }) => route !== "gold")];
  const rows = (isNarrowed ? match?.spans ?? [] : all).map((span) => spanRow(span, marked));
  const raw = answers.flatMap((answer) => rawOutput(answer, answers.length > 1));
  const heading = isNarrowed ? counted(rows.length, "matching span") : `${counted(all.length - candidates.length, "gold span")} not found`;
  return [
    paragraph("note", `${run.name}, F1 ${run.f1.toFixed(3)}. In document ${source.id}: TP ${counts[0]}, FP ${counts[1]}, FN ${counts[2]}.`),
    marked ?? paragraph("notice", "Source-free: this report holds no text or output for this corpus."),
    element("h3", "", [`${counted(candidates.length, "candidate")}, and ${heading}`]),
    element("div", "candidates", [element("table", "", [element("tbody", "", rows)])]),
    ...(raw.length ? [element("h3", "", [characters ? "Raw output" : "Faults in the output"]), ...raw] : []),
  ];
}
