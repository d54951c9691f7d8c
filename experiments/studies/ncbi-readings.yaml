extends: ncbi.yaml
description: >-
  Looks on the development set for the best way to read the outputs of the adapters of `ncbi`: one
  format or a vote, with each format's own grounder or with `longest-first`. It never reads the
  test set.

splits: development
baselines: crf
constraints: none
grounders:
  tsv: [ordered, longest-first]
  anchored: [context, longest-first]
  brackets: [aligned, longest-first]

votes:
  - {system: own-1, at_least: 1, of: &own {system: SmolLM2-135M}}
  - {system: own-2, at_least: 2, of: *own}
  - {system: own-3, at_least: 3, of: *own}
  - {system: everywhere-1, at_least: 1, of: &everywhere {grounder: longest-first}}
  - {system: everywhere-2, at_least: 2, of: *everywhere}
  - {system: everywhere-3, at_least: 3, of: *everywhere}

contrasts: []
