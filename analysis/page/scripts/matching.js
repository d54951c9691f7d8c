// Which spans, rejected items, outputs and documents pass the filters and the search.
const EXACT_FILTERS = { label: "label", gold: "gold label", source: "text", tolerance: "tolerance", reason: "reason" };
const OUTPUT_KINDS = ["faulty", "truncated", "looped", "failed"];
const ITEM_KINDS = ["item", "other_label"];
const outputsThatAre = (kind) => ({ answers }) => answers.filter(({ kinds }) => kinds.includes(kind)).length;
const DOCUMENT_KINDS = {
  empty: ({ candidates }) => !candidates.length,
  invalid: outputsThatAre("invalid"),
  misshapen: outputsThatAre("misshapen"),
  rejected: outputsThatAre("faulty"),
  partly_parsed: (found) => found.candidates.length && outputsThatAre("faulty")(found),
  differs: (found, other) => difference(found, other) > 0,
  better: (found, other) => found.errors < other?.errors,
  worse: (found, other) => found.errors > other?.errors,
};

// What a filter counts. One of outputs or documents leaves all their spans in the list.
function unitOf(show) {
  if (Object.hasOwn(DOCUMENT_KINDS, show)) return "document";
  return OUTPUT_KINDS.includes(show) ? "output" : ITEM_KINDS.includes(show) ? "item" : "span";
}

// Case is ignored. Text in quotation marks must match whole and exactly.
function searcher(search) {
  const exact = search.trim().match(/^["“](.+)["”]$/s)?.[1].normalize();
  const wanted = search.trim().normalize().toLowerCase();
  return (text) => Boolean(text) && (exact ? text.normalize() === exact : text.normalize().toLowerCase().includes(wanted));
}

// Gives a function from an outcome to its matching spans and their count, or to null if nothing matches.
function matcher({ show, search, within, exactly }) {
  const finds = searcher(search);
  const findsIn = (field, ...texts) => (within === "any" || within === field) && texts.some(finds);
  const unit = unitOf(show);
  const isWhole = show === "any" || unit === "document" || unit === "output";

  return (id, found, other) => {
    const wholes = unit === "document" ? Number(Boolean(DOCUMENT_KINDS[show](found, other))) : outputsThatAre(show)(found);
    if (isWhole && show !== "any" && !wholes) return null;
    const takesAll = !search.trim() || findsIn("id", id);
    const isShown = (each) => {
      if (isWhole) return each.route !== "gold";
      if (show === "won") return each.route === "gold" && other && !other.predicted.has(spanKey(each));
      if (show === "lost") return each.kinds.includes("missed") && other?.predicted.has(spanKey(each));
      return each.kinds.includes(show);
    };
    const passes = (each) => isShown(each) && exactly.every(([name, value]) => each[name] === value) && (
      takesAll || findsIn("mention", each.mention, each.source, each.quote) || findsIn("label", each.label) || findsIn("reason", each.note, each.reason)
    );
    const [spans, items] = [[...found.candidates, ...found.gold], found.items].map((all) => all.filter(passes));
    const hasTheFault = isWhole && found.answers.some(({ faults }) => findsIn("reason", ...faults));
    if (!(spans.length || items.length || (isWhole && (takesAll || hasTheFault)))) return null;
    return { spans, items, count: unit === "span" ? spans.length : unit === "item" ? items.length : wholes };
  };
}

// The documents that match in any of `runs`, in the view's order. Each has a side for each run.
function matchingDocuments(corpus, runs, view) {
  const matches = matcher(view);
  const rows = corpus.documents.flatMap(({ id }, index) => {
    const outcomes = runs.map((run) => outcome(corpus, run, index));
    const sides = outcomes.map((found, side) => ({ found, match: matches(id, found, outcomes[1 - side]) }));
    return sides.some(({ match }) => match) ? [{ id, index, sides, difference: difference(...outcomes) }] : [];
  });
  const size = {
    errors: (row) => row.sides[0].found.errors,
    difference: (row) => row.difference,
    confident: (row) => row.sides[0].found.surestError,
    doubtful: (row) => row.sides[0].found.doubt,
  }[view.order];
  return size ? rows.sort((a, b) => size(b) - size(a)) : rows;
}

function totals(rows, side) {
  const matches = rows.map((row) => row.sides[side].match).filter(Boolean);
  const sum = (size) => matches.reduce((total, match) => total + size(match), 0);
  return { documents: matches.length, count: sum(({ count }) => count), items: sum(({ items }) => items.length) };
}

// The runs behind a count that sums several, each with its own totals.
function runsBehind(view) {
  return view.among.map(({ corpus, run, other }) => (
    { corpus, run, other, ...totals(matchingDocuments(corpus, other ? [run, other] : [run], view), 0) }
  ));
}
