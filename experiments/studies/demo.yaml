name: demo
description: >-
  The paper's four formats on a synthetic, model-labelled corpus of one-line Spanish notes, with a
  135M model. It shows the pipeline at work; its scores say nothing about real text.

tasks:
  synthetic:
    corpus: synthetic-es
    labels: [SINTOMA]  # the corpus also has diseases, which the model must leave alone
    development: 28

models:
  - name: SmolLM2-135M
    path: HuggingFaceTB/SmolLM2-135M-Instruct

formats: [ixml, mjson, tsv, ojson]
grounders:
  ojson: [offset, count-matched]  # the second ignores the emitted offsets
regimes: [fine-tuned, zero-shot, three-shot]
seeds: [13]
example_seeds: [13]

prompts:
  short:  # few tokens, to fit in minutes on a CPU
    system: Eres médico.
    wording: "Etiquetas:\n{labels}\n{format}\nTexto:\n{text}\n---"

training: {rank: 16, alpha: 32, dropout: 0, learning_rate: 2e-3, epochs: 1, batch_size: 4}

contrasts:
  - {a: mjson, b: tsv, where: {regime: fine-tuned}, family: planned}
  - {a: ojson, b: ixml, where: {regime: fine-tuned}, family: planned}
  - {a: tsv, b: ixml, where: {regime: fine-tuned}}
  - {a: {grounder: count-matched}, b: {grounder: offset}, where: {regime: fine-tuned}}
  - {a: {regime: fine-tuned}, b: {regime: three-shot}}
