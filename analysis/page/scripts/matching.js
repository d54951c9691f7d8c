// Which spans, faults and documents pass the filter and the search.
const ROUTES_SHOWN = {
  error: (route) => route !== "correct" && route !== "duplicate",
  ungrounded: (route) => route === "absent" || route === "bad_reference",
  missed: (route) => route === "missed" || route === "omitted",
};
// These ask something of the whole document, and leave all its spans in the list.
const DOCUMENTS_SHOWN = {
  any: () => true,
  empty: ({ candidates }) => !candidates.length,
  rejected: ({ answers }) => answers.some((answer) => answer.faults.length),
  truncated: ({ answers }) => answers.some((answer) => answer.truncated),
  differs: (found, other) => difference(found, other) > 0,
};

// Case is ignored. Text in quotation marks must match whole and exactly.
function searcher(search) {
  const exact = search.trim().match(/^["“](.+)["”]$/s)?.[1].normalize();
  const wanted = search.trim().normalize().toLowerCase();
  return (text) => Boolean(text) && (exact ? text.normalize() === exact : text.normalize().toLowerCase().includes(wanted));
}

// Gives a function from an outcome to its matching spans and faults, or to null if it has none.
function matcher({ show, search, within }) {
  const isSearching = Boolean(search.trim());
  const finds = searcher(search);
  const findsIn = (field, text) => (within === "any" || within === field) && finds(text);
  const showsDocument = DOCUMENTS_SHOWN[show];
  // Without a search, the candidate that came near already stands for a missed gold span.
  const showsRoute = showsDocument
    ? (route) => isSearching || route !== "missed"
    : ROUTES_SHOWN[show] ?? ((route) => route === show);

  return (id, found, other) => {
    if (showsDocument && !showsDocument(found, other)) return null;
    const takesAll = !isSearching || findsIn("id", id);
    const passes = (span) => span.route !== "gold" && showsRoute(span.route) && (
      takesAll || findsIn("mention", span.mention) || findsIn("label", span.label) || findsIn("reason", span.reason)
    );
    const spans = found.candidates.filter(passes).concat(found.gold.filter(passes));
    const faults = (showsDocument || show === "error" ? found.answers : [])
      .flatMap((answer) => answer.faults)
      .filter((fault) => takesAll || findsIn("reason", fault));
    return spans.length || faults.length || (showsDocument && takesAll) ? { spans, faults } : null;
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
  const size = { errors: (row) => row.sides[0].found.errors, difference: (row) => row.difference }[view.order];
  return size ? rows.sort((a, b) => size(b) - size(a)) : rows;
}

function totals(rows, side) {
  const matches = rows.map((row) => row.sides[side].match).filter(Boolean);
  const sum = (kind) => matches.reduce((total, match) => total + match[kind].length, 0);
  return { documents: matches.length, spans: sum("spans"), faults: sum("faults") };
}
