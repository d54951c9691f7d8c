extends: _paper.yaml
description: >-
  The primary study with one setting changed at a time. It is not among the paper's experiments,
  and shares its base with `paper-primary`.

published: null

ablate:
  training.rank:  # alpha stays at twice the rank
    16: {training.alpha: 32}
    64: {training.alpha: 128}
    128: {training.alpha: 256}
  training.learning_rate: [1e-4, 4e-4]
  training.epochs: [1, 3]
  training.method: [lora]
  tasks.*.window: [1000]

contrasts: []  # each change against the base is always tested
