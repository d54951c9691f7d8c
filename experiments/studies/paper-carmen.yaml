description: >-
  The primary and the diagnostic adapters on CARMEN-I hospital records, with no further training.
  They learned from different documents, so the two are reported apart.

parts:
  - name: paper-carmen-primary
    extends: _paper.yaml
    description: The primary adapters (675 training documents) on CARMEN-I.
    splits: [carmen]
    contrasts:
      - {a: mjson, b: tsv}
      - {a: ojson, b: ixml}
  - name: paper-carmen-diagnostic
    extends: _paper.yaml
    description: The diagnostic adapters (600 training documents) on CARMEN-I.
    tasks:
      "*": {confirmation: 75}
    formats: [ojson, ojson-explicit, occjson]
    splits: [carmen]
    contrasts:
      - {a: ojson-explicit, b: ojson}
      - {a: occjson, b: ojson}

tables:
  table-10:
    title: "The paper's Table 10: F1 on CARMEN-I"
    note: The two sets of adapters learned from different documents, and are no controlled comparison.
    measures: [f1]
    across: [study, format]
