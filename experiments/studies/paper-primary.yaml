extends: _paper.yaml
description: The four formats, fine-tuned on 675 documents and scored on the official test sets.

grounders:  # all but the first of each are sensitivity rules, and need no generation
  mjson: [count-matched, first, all]
  tsv: [count-matched, first, all]
  ojson: [offset, count-matched]

contrasts:
  - {a: mjson, b: tsv, family: planned}
  - {a: ojson, b: ixml, family: planned}
  - {a: mjson, b: ixml}
  - {a: tsv, b: ixml}
  - {a: {grounder: first}, b: {grounder: count-matched}}
  - {a: {grounder: all}, b: {grounder: count-matched}}

tables:
  table-2: {title: "The paper's Table 2: task statistics", like: corpora}
  table-3: {title: "The paper's Table 3: formats and their targets", like: formats}
  conversion-check: {title: "The paper's Section 4.1: gold targets, read back", like: conversion}
  table-5:
    title: "The paper's Table 5: strict-span precision, recall and F1"
    measures: [precision, recall, f1]
  table-6:
    title: "The paper's Table 6: syntax, parsing and grounding"
    measures: [syntax_valid, fully_parsed, grounded, correct, boundary]
  limit-reached:
    title: "The paper's Section 4.3: outputs that reached their limit"
    measures: [truncated]
    across: [format]
    pool: [task, system]
  grounding-rules:
    title: "The paper's Section 4.5: first and all occurrences"
    measures: [f1]
    where: {format: [mjson, tsv]}
    across: [grounder]
