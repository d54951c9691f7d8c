description: >-
  A 135M model on the official test set of the NCBI disease corpus, as a copy and as a list, beside
  a CRF. Both formats get the same search on the development set, and then three seeds.

parts:
  - name: plain
    extends: _ncbi-headline.yaml
    grounders: {tsv: [ordered, count-matched], brackets: [aligned, tag-position]}
    votes:  # of two seeds in three
      - {system: brackets-vote, of: {format: brackets}}
      - {system: tsv-vote, of: {format: tsv}}
    contrasts:
      - {a: {system: SmolLM2-135M}, b: {system: crf}, family: headline}
      - {a: brackets, b: tsv, family: headline}
      - {a: {grounder: ordered}, b: {grounder: count-matched}, family: grounders}
      - {a: {grounder: aligned}, b: {grounder: tag-position}, family: grounders}
      - {a: {system: brackets-vote}, b: {system: SmolLM2-135M, format: brackets}, family: votes}
      - {a: {system: tsv-vote}, b: {system: SmolLM2-135M, format: tsv}, family: votes}

  - name: threshold
    extends: _ncbi-headline.yaml
    sweep:
      min_confidence: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    select: [training.learning_rate, training.epochs, min_confidence]
    contrasts: []

contrasts:
  - {a: {study: threshold}, b: {study: plain}, family: threshold}
