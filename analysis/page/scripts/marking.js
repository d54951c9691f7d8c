// A document's text, with its gold above and its predictions below.
const LANE = 5;
const holds = (span, start, end) => span.fragments.some((fragment) => fragment[0] <= start && end <= fragment[1]);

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

function background(over, under, above, below) {
  const solid = (colour) => `linear-gradient(var(--${colour}), var(--${colour}))`;
  const dashed = "repeating-linear-gradient(90deg, var(--ink) 0 4px, var(--paper) 4px 7px)";
  const layers = [
    ...over.map((span) => `${span.route === "omitted" ? dashed : solid("gold")} 0 ${above - 2 - LANE * span.lane}px / 100% 2px`),
    ...under.map((span) => `${solid(span.route)} left 0 bottom ${below - 4 - LANE * span.lane}px / 100% 4px`),
    ...(over.length ? [`${solid("gold-wash")} 0 ${above}px / 100% calc(100% - ${above + below}px)`] : []),
  ];
  return layers.map((layer) => `${layer} no-repeat`).join();
}

function markedText(characters, gold, predicted) {
  const [above, below] = [gold, predicted].map((spans) => LANE * Math.max(assignLanes(spans), 1));
  const edges = [...gold, ...predicted].flatMap((span) => span.fragments.flat());
  const cuts = [...new Set([0, characters.length, ...edges])].sort((a, b) => a - b);
  const source = scrollable(element("div", "source", [], { dir: "auto" }), "The document");
  source.style.lineHeight = `calc(1.3em + ${above + below + 4}px)`;
  cuts.slice(1).forEach((end, number) => {
    const start = cuts[number];
    const covers = (span) => holds(span, start, end);
    const [over, under] = [gold.filter(covers), predicted.filter(covers)];
    const piece = element("span", "", [characters.slice(start, end).join("")]);
    piece.style.padding = `${above}px 0 ${below}px`;
    piece.style.background = background(over, under, above, below);
    piece.title = [...over, ...under]
      .map((span) => `${spaced(span.name)}, ${span.label} ${offsetsOf(span)}`)
      .join("\n");
    Object.assign(piece.dataset, { start, end });
    source.append(piece, ...under.filter((span) => span.end === end).map((span) => element("i", span.route)));
  });
  return source;
}

function point(source, span) {
  for (const piece of source.querySelectorAll("span")) {
    const inside = span && holds(span, Number(piece.dataset.start), Number(piece.dataset.end));
    piece.classList.toggle("pointed", Boolean(inside));
  }
}
