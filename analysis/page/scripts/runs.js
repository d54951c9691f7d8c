// The stored runs, read only once the document browser is opened.
let storedCorpora;

const corpora = () => (storedCorpora ??= JSON.parse(byId("corpora").textContent));
const spanKey = ({ start, end, label }) => `${start} ${end} ${label}`;
const isGrounded = (candidate) => candidate.start !== null;

// Offsets count code points, and JavaScript's strings do not.
const charactersOf = (source) => (source.characters ??= source.text === null ? null : [...source.text]);

function goldOf(source) {
  const characters = charactersOf(source);
  return (source.spans ??= source.gold.map(([start, end, label]) => (
    { start, end, label, mention: characters && characters.slice(start, end).join("") }
  )));
}

// One run on one document. Gold is `omitted`, `missed` though a candidate came near, or found.
function outcome(corpus, run, index) {
  const trace = run.traces[index];
  if (trace.outcome) return trace.outcome;
  const candidates = trace.candidates.map(([start, end, label, route, mention, reason]) => (
    { start, end, label, route, mention, reason }
  ));
  const omitted = new Set(trace.omitted.map((span) => span.join(" ")));
  const predicted = new Set(candidates.filter(isGrounded).map(spanKey));
  const gold = goldOf(corpus.documents[index]).map((span) => {
    const key = spanKey(span);
    return { ...span, route: omitted.has(key) ? "omitted" : predicted.has(key) ? "gold" : "missed" };
  });
  const [, fp, fn] = trace.counts;
  const answers = corpus.answers[run.answers][index];
  return (trace.outcome = { counts: trace.counts, errors: fp + fn, answers, candidates, gold, predicted });
}

// How many spans only one of two outcomes has.
function difference(a, b) {
  const lacking = (one, other) => [...one.predicted].filter((key) => !other.predicted.has(key)).length;
  return b ? lacking(a, b) + lacking(b, a) : 0;
}
