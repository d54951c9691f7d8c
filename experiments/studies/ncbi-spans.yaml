description: >-
  The spans that the study `ncbi` predicted for the test set, scored again with no model. Each
  generative system is a 135M model, trained under seed 13 unless another is named.

tasks:
  ncbi: {corpus: ncbi-disease}

imported:
  - {system: brackets, seed: 13, predictions: spans/ncbi/brackets-13.tsv}
  - {system: brackets, seed: 17, predictions: spans/ncbi/brackets-17.tsv}
  - {system: brackets, seed: 19, predictions: spans/ncbi/brackets-19.tsv}
  - {system: crf, predictions: spans/ncbi/crf.tsv}
  - {system: gazetteer, predictions: spans/ncbi/gazetteer.tsv}
  - {system: tsv, predictions: spans/ncbi/tsv.tsv}
  - {system: distinct, predictions: spans/ncbi/distinct.tsv}
  - {system: anchored, predictions: spans/ncbi/anchored.tsv}
  - {system: brackets-tag-position, seed: 13, predictions: spans/ncbi/brackets-tag-position-13.tsv}
  - {system: brackets-tag-position, seed: 17, predictions: spans/ncbi/brackets-tag-position-17.tsv}
  - {system: brackets-tag-position, seed: 19, predictions: spans/ncbi/brackets-tag-position-19.tsv}
  - {system: tsv-count-matched, predictions: spans/ncbi/tsv-count-matched.tsv}
  # `forward` ran under one seed, so it is compared with that adapter alone.
  - {system: brackets-13, predictions: spans/ncbi/brackets-13.tsv}
  - {system: brackets-forward, predictions: spans/ncbi/brackets-forward.tsv}
  # These models wrote mentions that end in a space, which would look like shifted offsets.
  - {system: tsv-forward, predictions: {path: spans/ncbi/tsv-forward.tsv, trust_offsets: true}}
  - {system: distinct-forward, predictions: {path: spans/ncbi/distinct-forward.tsv, trust_offsets: true}}
  - {system: anchored-forward, predictions: {path: spans/ncbi/anchored-forward.tsv, trust_offsets: true}}
  - {system: tsv-forward-count-matched, predictions: {path: spans/ncbi/tsv-forward-count-matched.tsv, trust_offsets: true}}

votes:
  - {system: vote, of: {system: [distinct, tsv, anchored]}, at_least: 2}

# Those that `ncbi` plans, in the same families.
contrasts:
  - {a: {system: brackets}, b: {system: crf}, family: crf}
  - {a: {system: tsv}, b: {system: crf}, family: crf}
  - {a: {system: distinct}, b: {system: crf}, family: crf}
  - {a: {system: anchored}, b: {system: crf}, family: crf}
  - {a: {system: vote}, b: {system: crf}, family: crf}
  - {a: {system: brackets}, b: {system: tsv}, family: formats}
  - {a: {system: distinct}, b: {system: tsv}, family: formats}
  - {a: {system: anchored}, b: {system: tsv}, family: formats}
  - {a: {system: brackets-forward}, b: {system: brackets-13}, family: forward}
  - {a: {system: tsv-forward}, b: {system: tsv}, family: forward}
  - {a: {system: distinct-forward}, b: {system: distinct}, family: forward}
  - {a: {system: anchored-forward}, b: {system: anchored}, family: forward}
  - {a: {system: brackets}, b: {system: brackets-tag-position}, family: grounders}
  - {a: {system: tsv}, b: {system: tsv-count-matched}, family: grounders}
  - {a: {system: tsv-forward}, b: {system: tsv-forward-count-matched}, family: grounders}
  - {a: {system: vote}, b: {system: tsv}, family: vote}
  - {a: {system: vote}, b: {system: distinct}, family: vote}
  - {a: {system: vote}, b: {system: anchored}, family: vote}
  - {a: {system: vote}, b: {system: brackets}, family: vote}
