extends: _paper.yaml
description: The unadapted models, zero-shot and with three sets of three examples.

regimes: [zero-shot, three-shot]

contrasts:  # `paper` adds those with the fine-tuned runs
  - {a: {regime: three-shot}, b: {regime: zero-shot}}

tables:
  three-shot-sets: {title: "The paper's Section 4.6: three-shot F1 for each example set", like: example-sets}
