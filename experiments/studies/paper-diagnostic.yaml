extends: _paper.yaml
description: >-
  Three ways to give a position, fine-tuned on 600 documents and scored on 75 development and 75
  confirmation documents.

tasks:
  "*": {confirmation: 75}
formats: [ojson, ojson-explicit, occjson]
grounders:  # count-matched ignores the emitted offsets: the text-based rescue
  ojson: [offset, count-matched]
  ojson-explicit: [offset, count-matched]
splits: [development, confirmation]

contrasts:
  - {a: ojson-explicit, b: ojson}
  - {a: occjson, b: ojson}
  - {a: {grounder: count-matched}, b: {grounder: offset}}

tables:
  table-7:
    title: "The paper's Table 7: offsets, text-based rescue and occurrence numbers"
    measures: [f1]
    where: {split: confirmation}
    across: [format, grounder]
    difference: {a: ojson-explicit, b: ojson}
    digits: 4
  table-8:
    title: "The paper's Table 8: routes of the candidates"
    measures:
      [candidates, absent, bad_reference, duplicate, correct, boundary, wrong_occurrence, spurious,
       omitted]
    where: {split: confirmation}
    pool: [system]
