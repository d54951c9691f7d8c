description: >-
  The spans that the study `ncbi` predicted for the test set, scored again with no model. Each
  generative system is a 135M model under one seed.

tasks:
  ncbi: {corpus: ncbi-disease}

imported:
  - {system: crf, predictions: spans/ncbi/crf.tsv}
  - {system: gazetteer, predictions: spans/ncbi/gazetteer.tsv}
  - {system: distinct, predictions: spans/ncbi/distinct.tsv}
  - {system: distinct-forward, predictions: spans/ncbi/distinct-forward.tsv}
  - {system: tsv, predictions: spans/ncbi/tsv.tsv}
  - {system: tsv-forward, predictions: spans/ncbi/tsv-forward.tsv}
  - {system: tsv-count-matched, predictions: spans/ncbi/tsv-count-matched.tsv}
  - {system: tsv-forward-count-matched, predictions: spans/ncbi/tsv-forward-count-matched.tsv}
  - {system: anchored, predictions: spans/ncbi/anchored.tsv}
  - {system: anchored-forward, predictions: spans/ncbi/anchored-forward.tsv}

votes:
  - {system: vote, of: {system: [distinct, tsv, anchored]}, at_least: 2}

# Those of `ncbi` that have both sides. They get no test, because its families are larger.
contrasts:
  - {a: {system: distinct}, b: {system: tsv}}
  - {a: {system: anchored}, b: {system: tsv}}
  - {a: {system: distinct-forward}, b: {system: distinct}}
  - {a: {system: tsv-forward}, b: {system: tsv}}
  - {a: {system: anchored-forward}, b: {system: anchored}}
  - {a: {system: tsv}, b: {system: tsv-count-matched}}
  - {a: {system: tsv-forward}, b: {system: tsv-forward-count-matched}}
  - {a: {system: vote}, b: {system: distinct}}
  - {a: {system: vote}, b: {system: tsv}}
  - {a: {system: vote}, b: {system: anchored}}
  - {a: {system: distinct}, b: {system: crf}}
  - {a: {system: tsv}, b: {system: crf}}
  - {a: {system: anchored}, b: {system: crf}}
  - {a: {system: vote}, b: {system: crf}}
