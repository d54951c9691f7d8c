extends: _ncbi.yaml
description: >-
  Chooses the learning rates of the study `ncbi`, on samples of its training and development
  abstracts. It never reads the test set.

tasks:
  ncbi: {max_documents: {train: 80, development: 25}}
splits: development
precision: bfloat16  # quick on a CPU with AVX-512 bf16, and slow on any other

formats: [distinct, tsv, anchored, brackets]
grounders: {tsv: ordered, brackets: aligned}
seeds: [13]

sweep:
  training.learning_rate: [7e-4, 2e-3]
select: training.learning_rate
