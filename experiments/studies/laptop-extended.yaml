description: >-
  The laptop study's generations under every grounder that fits, and the same 135M model prompted
  with and without constraints.

parts:
  - name: laptop-grounders
    extends: laptop
    description: The generations of `laptop`, read in other ways. No model runs again.
    baselines: []
    grounders:
      ixml: [tag-position, aligned, count-matched, first, all, ordered, ordered+tolerant+lenient]
      mjson: &lists [count-matched, first, all, ordered, ordered+tolerant+lenient]
      tsv: *lists
      ojson: [offset, nearest, count-matched, first, all, ordered, ordered+tolerant+lenient]
      occjson: [occurrence, count-matched, first, all, ordered, ordered+tolerant+lenient]
    contrasts:  # an empty side is the format's own grounder
      - {a: {grounder: aligned}, b: {}}
      - {a: {grounder: nearest}, b: {}}
      - {a: {grounder: count-matched}, b: {}}
      - {a: {grounder: first}, b: {}}
      - {a: {grounder: all}, b: {}}
      - {a: {grounder: ordered}, b: {}}
      - {a: {grounder: ordered+tolerant+lenient}, b: {}}

  - name: laptop-constraints
    extends: laptop
    description: The untuned model with three examples, on the first 8 of those test documents.
    tasks:
      distemist: {max_documents: {test: 8}}
    formats: [ixml, mjson, tsv, occjson]
    grounders: {ojson: null}
    baselines: []
    regimes: three-shot
    example_seeds: 13
    constraints: [none, syntax, source]
    contrasts:
      - {a: {constraint: syntax}, b: {constraint: none}}
      - {a: {constraint: source}, b: {constraint: none}}
