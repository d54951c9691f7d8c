ablate:
  baselines.crf.c2:
  - 1
baselines:
- gazetteer
- crf
formats:
- ixml
grounders:
  ixml:
  - tag-position
  - aligned
imported:
- format: ixml
  path: ixml-test.jsonl
  system: m
- predictions: spans.jsonl
  system: elsewhere
name: notes
select:
- baselines.crf.c1
splits:
- test
statistics:
  randomisations: 50
  resamples: 50
sweep:
  baselines.crf.c1:
  - 0.01
  - 30
tasks:
  notes:
    development: 6
    external: {}
    rename:
      old: S
    test: test.jsonl
    train: train.jsonl
    window: 60
votes:
- of:
    system:
    - m
    - elsewhere
    - gazetteer
  system: most
