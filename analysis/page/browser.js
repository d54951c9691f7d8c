
// The document browser. Source text and model output only ever become text nodes.
const corpora = JSON.parse(document.getElementById("corpora").textContent);
const control = (id) => document.getElementById(id);
const spaced = (route) => route.replaceAll("_", " ");
const LANE = 5;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function fill(select, entries, wanted) {
  select.replaceChildren(...entries.map(([value, name]) => new Option(name, value)));
  if (entries.some(([value]) => String(value) === wanted)) select.value = wanted;
}

const corpus = () => corpora[control("corpus").value];
const chosenRuns = () => ["run-a", "run-b"].map((id) => corpus().runs[control(id).value]);

function outcome(run, index) {
  const trace = run.traces[index];
  const omitted = new Set(trace.omitted.map((span) => JSON.stringify(span)));
  return {
    counts: trace.counts,
    answers: corpus().answers[run.answers][index],
    candidates: trace.candidates.map(([start, end, label, route, mention, reason]) => (
      { start, end, label, route, mention, reason }
    )),
    gold: corpus().documents[index].gold.map((span) => {
      const [start, end, label] = span;
      return { start, end, label, route: omitted.has(JSON.stringify(span)) ? "omitted" : "gold" };
    }),
  };
}

function passes(index, filter) {
  const sides = chosenRuns().filter(Boolean).map((run) => outcome(run, index));
  if (filter === "differs") {
    const spans = sides.map(({ candidates }) => {
      const grounded = candidates.filter((c) => c.start !== null).map((c) => [c.start, c.end, c.label]);
      return [...new Set(grounded.map((span) => JSON.stringify(span)))].sort().join();
    });
    return new Set(spans).size > 1;
  }
  return filter === "any" || sides.some(({ candidates, gold, answers }) => (
    [...candidates, ...gold].some((span) => span.route === filter)
    || (filter === "rejected" && answers.some((answer) => answer.faults.length))
    || (filter === "truncated" && answers.some((answer) => answer.truncated))
  ));
}

// Gives spans that overlap or touch different lanes, the shortest nearest the text.
function assignLanes(spans) {
  const lanes = [];
  for (const span of [...spans].sort((a, b) => a.end - a.start - (b.end - b.start))) {
    const free = (lane) => lane.every((other) => other.end < span.start || span.end < other.start);
    span.lane = lanes.findIndex(free);
    if (span.lane < 0) span.lane = lanes.push([]) - 1;
    lanes[span.lane].push(span);
  }
  return lanes.length;
}

function markedText(characters, gold, predicted) {
  const [above, below] = [gold, predicted].map((spans) => LANE * Math.max(assignLanes(spans), 1));
  const colours = getComputedStyle(document.documentElement);
  const edges = [...gold, ...predicted].flatMap((span) => [span.start, span.end]);
  const cuts = [...new Set([0, characters.length, ...edges])].sort((a, b) => a - b);
  const source = element("div", "source");
  source.style.lineHeight = `calc(1.3em + ${above + below + 4}px)`;
  cuts.slice(1).forEach((end, number) => {
    const start = cuts[number];
    const covers = (span) => span.start <= start && end <= span.end;
    const [over, under] = [gold.filter(covers), predicted.filter(covers)];
    const piece = element("span", "", characters.slice(start, end).join(""));
    const solid = (colour) => `linear-gradient(${colour}, ${colour})`;
    const layers = [
      ...over.map((span) => {
        const dashed = "repeating-linear-gradient(90deg, #1d2430 0 4px, #fff 4px 7px)";
        const line = span.route === "omitted" ? dashed : solid("#8a7a3d");
        return `${line} 0 ${above - 2 - LANE * span.lane}px / 100% 2px`;
      }),
      ...under.map((span) => {
        const line = solid(colours.getPropertyValue(`--${span.route}`));
        return `${line} left 0 bottom ${below - 4 - LANE * span.lane}px / 100% 4px`;
      }),
      ...(over.length ? [`${solid("#fdf1bd")} 0 ${above}px / 100% calc(100% - ${above + below}px)`] : []),
    ];
    piece.style.padding = `${above}px 0 ${below}px`;
    piece.style.background = layers.map((layer) => `${layer} no-repeat`).join();
    piece.title = [...over, ...under]
      .map((span) => `${spaced(span.route)}: ${span.label} ${span.start}–${span.end}`)
      .join("\n");
    Object.assign(piece.dataset, { start, end });
    source.append(piece);
  });
  return source;
}

function point(source, span) {
  for (const piece of source?.children ?? []) {
    const inside = span && span.start <= Number(piece.dataset.start) && Number(piece.dataset.end) <= span.end;
    piece.classList.toggle("pointed", Boolean(inside));
  }
}

function spanTable(spans, characters, source) {
  const rows = spans.map((span) => {
    const grounded = span.start !== null;
    const row = element("tr", "", ...[
      [element("i", span.route), spaced(span.route)],
      [span.mention ?? (grounded && characters ? characters.slice(span.start, span.end).join("") : "")],
      [span.label],
      [grounded ? `${span.start}–${span.end}` : ""],
      [span.reason ?? ""],
    ].map((content) => element("td", "", ...content)));
    row.onmouseenter = () => point(source, grounded && span);
    row.onmouseleave = () => point(source, null);
    return row;
  });
  return element("div", "candidates", element("table", "", element("tbody", "", ...rows)));
}

function rawOutput({ stretch, output, faults, truncated }, several) {
  const problems = [...faults, ...(truncated ? ["reached its limit"] : [])];
  if (output === null && !problems.length) return [];
  return [
    ...(several ? [element("p", "note", `characters ${stretch.join("–")}`)] : []),
    ...problems.map((problem) => element("p", "fault", problem)),
    ...(output === null ? [] : [output ? element("pre", "", output) : element("p", "note", "empty")]),
  ];
}

function side(run, index) {
  const { counts, answers, candidates, gold } = outcome(run, index);
  const { text } = corpus().documents[index];
  // Offsets count code points, and JavaScript's strings do not.
  const characters = text === null ? null : [...text];
  const all = [...candidates, ...gold.filter((span) => span.route === "omitted")];
  const filter = control("filter").value;
  const byRoute = filter === "omitted" || control("filter").selectedOptions[0].parentNode.label;
  const listed = all.filter((span) => !byRoute || span.route === filter);
  // A looping model repeats a span hundreds of times, and one line says as much.
  const distinct = new Map(candidates.filter((c) => c.start !== null).map((c) => [[c.start, c.end, c.label, c.route].join(), c]));
  const source = characters && markedText(characters, gold, [...distinct.values()]);
  const raw = answers.flatMap((answer) => rawOutput(answer, answers.length > 1));
  return [
    element("p", "note", `This document: TP ${counts[0]}, FP ${counts[1]}, FN ${counts[2]}. Whole run: F1 ${run.f1.toFixed(3)}.`),
    source ?? element("p", "notice", "Source-free: this report holds no text or output for this corpus."),
    element("h4", "", `Candidates and omitted gold (${byRoute ? `${listed.length} of ` : ""}${all.length})`),
    spanTable(listed, characters, source),
    ...(raw.length ? [element("h4", "", characters ? "Raw output" : "Faults in the output"), ...raw] : []),
  ];
}

function showDocument() {
  const { value, selectedIndex, length } = control("document");
  const { documents, total } = corpus();
  const sample = documents.length < total ? ` The report holds a sample of ${documents.length} of ${total}.` : "";
  control("position").textContent = (length ? `${selectedIndex + 1} of ${length}.` : "No document matches.") + sample;
  control("previous").disabled = selectedIndex <= 0;
  control("next").disabled = selectedIndex >= length - 1;
  chosenRuns().forEach((run, number) => {
    control(`side-${"ab"[number]}`).replaceChildren(...(run && length ? side(run, Number(value)) : []));
  });
}

function listDocuments() {
  const entries = corpus().documents.map(({ id }, index) => [index, id]);
  const filter = control("filter").value;
  fill(control("document"), entries.filter(([index]) => passes(index, filter)), control("document").value);
  showDocument();
}

function listRuns() {
  const entries = corpus().runs.map(({ name }, index) => [index, name]);
  fill(control("run-a"), entries);
  fill(control("run-b"), [["none", "nothing"], ...entries], "1");
  control("document").replaceChildren();
  listDocuments();
}

for (const [id, step] of [["previous", -1], ["next", 1]]) {
  control(id).onclick = () => {
    control("document").selectedIndex += step;
    showDocument();
  };
}
for (const id of ["run-a", "run-b", "filter"]) control(id).onchange = listDocuments;
control("document").onchange = showDocument;
control("corpus").onchange = listRuns;
fill(control("corpus"), corpora.map(({ name }, index) => [index, name]));
listRuns();
