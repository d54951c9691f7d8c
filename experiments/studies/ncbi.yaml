extends: _ncbi.yaml
description: >-
  A 135M model on the official test set of the NCBI disease corpus, in four formats, with and
  without the constraint `forward`, beside a gazetteer and a CRF.

baselines: [gazetteer, crf]
formats: [distinct, tsv, anchored, brackets]
grounders: {tsv: [ordered, count-matched], brackets: [aligned, tag-position]}
constraints: [none, forward]
seeds: [13]
training: {learning_rate: 2e-3}  # `ncbi-tuning` selects it for every format
generation: {concurrency: 34}

votes:
  - {system: vote, of: {format: [distinct, tsv, anchored], constraint: none}, at_least: 2}

contrasts:
  - {a: distinct, b: tsv, where: {constraint: none}, family: formats}
  - {a: anchored, b: tsv, where: {constraint: none}, family: formats}
  - {a: brackets, b: tsv, where: {constraint: none}, family: formats}
  - {a: {constraint: forward}, b: {constraint: none}, family: forward}
  - {a: {grounder: ordered}, b: {grounder: count-matched}, family: grounders}
  - {a: {grounder: aligned}, b: {grounder: tag-position}, where: {constraint: none}, family: grounders}
  - {a: {system: vote}, b: {system: SmolLM2-135M}, where: {constraint: none}, family: vote}
  - {a: {system: SmolLM2-135M}, b: {system: crf}, where: {constraint: none}, family: crf}
  - {a: {system: vote}, b: {system: crf}, family: crf}
