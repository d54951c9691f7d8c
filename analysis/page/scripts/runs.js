// The stored runs, read only once the document browser is opened.
let storedCorpora;

const corpora = () => (storedCorpora ??= JSON.parse(byId("corpora").textContent));
const spanKey = ({ fragments, label }) => `${fragments} ${label}`;
const offsetsOf = ({ fragments }) => fragments.map((fragment) => fragment.join("–")).join(", ");
const highest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Number.MAX_SAFE_INTEGER);
const isGrounded = (candidate) => candidate.start !== null;

// Offsets count code points, and JavaScript's strings do not.
const charactersOf = (source) => (source.characters ??= source.text === null ? null : [...source.text]);

// A span with gaps is stored with its fragments in the place of its start.
function spanIn(source, start, end, label) {
  const fragments = start === null ? [] : Array.isArray(start) ? start : [[start, end]];
  const pieces = charactersOf(source) && fragments.map((fragment) => source.characters.slice(...fragment).join(""));
  return { start: fragments[0]?.[0] ?? null, end, label, fragments, source: pieces?.join(" … ") || null };
}

const runWithId = (id) => corpora().flatMap((corpus) => corpus.runs.map((run) => ({ corpus, run }))).find(({ run }) => run.id === id);

// One run on one document. The `kinds` of a span or a rejected item are the filters that show it.
function outcome(corpus, run, index) {
  const [trace, text] = [run.traces[index], corpus.documents[index]];
  if (trace.outcome) return trace.outcome;
  const candidates = trace.candidates.map(([start, end, label, route, mention, note, stage, gold, tolerance, confidence]) => ({
    ...spanIn(text, start, end, label),
    route, mention, note, tolerance, confidence,
    name: route,
    gold: route === "correct" ? label : gold,
    kinds: ["candidate", route, ...(start === null ? ["ungrounded", "error"] : []), ...(stage ? ["error", "charged", `lost_${stage}`] : [])],
  }));
  const lost = new Map(trace.lost.map(([start, end, label, ...why]) => [spanKey(spanIn(text, start, end, label)), why]));
  const distinct = new Map(text.gold.map((stored) => spanIn(text, ...stored)).map((span) => [spanKey(span), span]));
  const gold = [...distinct].map(([key, span]) => {
    const [fate = "found", stage, isOmitted] = lost.get(key) ?? [];
    const route = isOmitted ? "omitted" : stage ? "missed" : "gold";
    const kinds = [`fate_${fate}`, ...(stage ? ["error", "charged", "missed", `lost_${stage}`, route] : [])];
    return { ...span, route, kinds, name: `gold: ${fate}` };
  });
  const answers = corpus.answers[run.answers][index];
  const items = answers.flatMap((answer) => answer.items.map((item) => (
    { ...item, kinds: ["item", "error", ...(item.isOfAnotherLabel ? ["other_label"] : [])] }
  )));
  const predicted = new Set(candidates.filter(isGrounded).map(spanKey));
  const [, fp, fn] = trace.counts;
  const rated = candidates.filter(({ confidence }) => confidence !== undefined);
  const doubt = highest(rated.map(({ confidence }) => -confidence));
  const surestError = highest(rated.filter(({ kinds }) => kinds.includes("charged")).map(({ confidence }) => confidence));
  return (trace.outcome = { counts: trace.counts, errors: fp + fn, doubt, surestError, answers, items, candidates, gold, predicted });
}

// How many spans only one of two outcomes has.
function difference(a, b) {
  const lacking = (one, other) => [...one.predicted].filter((key) => !other.predicted.has(key)).length;
  return b ? lacking(a, b) + lacking(b, a) : 0;
}
