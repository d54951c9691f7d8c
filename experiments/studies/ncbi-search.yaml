extends: _ncbi.yaml
description: >-
  A search that halves nine settings, on a sample of the NCBI disease corpus. With `search` taken
  out and one seed, it is the full grid that the search is judged by.

tasks:
  ncbi: {max_documents: {train: 100, all: 50}}
precision: bfloat16  # quick on a CPU with AVX-512 bf16, and slow on any other

formats: brackets
grounders: {brackets: aligned}

sweep:
  training.learning_rate: [5e-4, 1.5e-3, 4.5e-3]
  training.rank: [8, 32, 128]  # alpha stays at 32
select: [training.learning_rate, training.rank]
search:
  seeds: 1
  halving: [{after: 0.2, keep: 3}, {after: 0.5, keep: 2}]
