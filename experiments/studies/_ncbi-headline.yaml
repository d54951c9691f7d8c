# The search that both parts of `ncbi-headline` share.
extends: _ncbi.yaml
precision: bfloat16  # quick on a CPU with AVX-512 bf16, and slow on any other
confidence: true

baselines: crf
formats: [tsv, brackets]
grounders: {tsv: ordered, brackets: aligned}
generation: {concurrency: 34}

sweep:
  training.learning_rate: [4e-4, 1e-3, 2.5e-3]
  training.epochs: [1, 2]
select: [training.learning_rate, training.epochs]
search:
  seeds: 1
  halving: [{after: 0.2, keep: 2}]
