name: laptop
description: >-
  Five formats on real DisTEMIST case reports, sized for two CPU cores. A 135M model trained for one
  pass over a few dozen documents is not the paper's 3B model trained for five over 675, so these
  figures do not reproduce the paper's.

tasks:
  distemist:
    corpus: distemist
    labels:
      ENFERMEDAD: enfermedades, lesiones y trastornos
    development: 75
    max_documents: {train: 36, test: 50}
    window: 250
    protocol: official

models:
  - name: SmolLM2-135M
    path: HuggingFaceTB/SmolLM2-135M-Instruct

baselines: [gazetteer, crf]

formats: [ixml, mjson, tsv, ojson, occjson]
grounders:
  ojson: [offset, count-matched]  # the second ignores the emitted offsets
seeds: [13]

prompts:
  short:  # every token of the prompt costs CPU time
    system: Eres médico.
    wording: "Etiquetas:\n{labels}\n{format}\nTexto:\n{text}\n---"

training: {rank: 16, alpha: 32, dropout: 0, learning_rate: 1.5e-3, epochs: 1, batch_size: 4}

contrasts:
  - {a: mjson, b: tsv, family: planned}
  - {a: ojson, b: ixml, family: planned}
  - {a: occjson, b: ojson, family: planned}
  - {a: tsv, b: ixml}
  - {a: mjson, b: ixml}
  - {a: occjson, b: mjson}
  - {a: {format: ojson, grounder: count-matched}, b: {format: ojson, grounder: offset}}
  - {a: {}, b: {system: gazetteer}, family: baselines}  # an empty side is every other system
  - {a: {}, b: {system: crf}, family: baselines}
