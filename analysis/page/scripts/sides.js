// One run on one document: its text, its candidates and its raw output.
function spanRow(span, source) {
  const offsets = isGrounded(span) ? `${span.start}–${span.end}` : "";
  const [show, hide] = [span, null].map((pointed) => () => point(source, pointed));
  const onclick = () => {
    show();
    source.querySelector(".pointed").scrollIntoView({ block: "center" });
  };
  const isMarked = Boolean(source && offsets);
  const cells = [
    [element("i", `symbol ${span.route}`), spaced(span.route)],
    [span.mention ?? ""],
    [span.label],
    [isMarked ? element("button", "", [offsets], { onfocus: show, onblur: hide, onclick }) : offsets],
    [span.reason ?? ""],
  ];
  const pointing = isMarked ? { onmouseenter: show, onmouseleave: hide } : {};
  return element("tr", "", cells.map((content) => element("td", "", content)), pointing);
}

function rawOutput({ stretch, output, faults, truncated }, several) {
  const problems = [...faults, ...(truncated ? ["reached its limit"] : [])];
  if (output === null && !problems.length) return [];
  const written = output ? scrollable(element("pre", "", [output]), "Raw output") : paragraph("note", "empty");
  return [
    ...(several ? [paragraph("note", `characters ${stretch.join("–")}`)] : []),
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
  // A format may give a place and no text.
  const named = (span) => (
    { ...span, mention: span.mention ?? (isGrounded(span) && characters ? characters.slice(span.start, span.end).join("") : "") }
  );
  const rows = (match?.spans ?? []).map((span) => spanRow(named(span), marked));
  const raw = answers.flatMap((answer) => rawOutput(answer, answers.length > 1));
  return [
    paragraph("note", `This document: TP ${counts[0]}, FP ${counts[1]}, FN ${counts[2]}. Whole run: F1 ${run.f1.toFixed(3)}.`),
    marked ?? paragraph("notice", "Source-free: this report holds no text or output for this corpus."),
    element("h3", "", [`${isNarrowed ? "Matching spans" : "Candidates and omitted gold"} (${rows.length})`]),
    element("div", "candidates", [element("table", "", [element("tbody", "", rows)])]),
    ...(raw.length ? [element("h3", "", [characters ? "Raw output" : "Faults in the output"]), ...raw] : []),
  ];
}
