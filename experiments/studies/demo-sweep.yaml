extends: demo
description: >-
  Two formats at two ranks, each with its own learning rate, chosen on development data. The corpus
  is synthetic and model-labelled, so the scores show a sweep at work and say nothing of real text.

tasks:
  synthetic: {max_documents: {train: 32}}

formats: [ixml, tsv]
grounders: null
regimes: fine-tuned
baselines: gazetteer
training: {epochs: 2}
contrasts: null  # every pair of formats, and each against the gazetteer

sweep:
  training.learning_rate: [5e-4, 2e-3, 8e-3]
  training.rank:  # alpha moves with it
    4: {training.alpha: 8}
    16: {training.alpha: 32}
select: training.learning_rate
