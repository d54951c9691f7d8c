description: >-
  The paper's central finding on a 3B model, sized for two CPU cores. One adapter writes offsets and
  mentions, which are then grounded by either. It sees 40 reports once, where the paper's see 675
  five times.

tasks:
  distemist:
    corpus: distemist
    labels:
      ENFERMEDAD: enfermedades, trastornos, lesiones y otros diagnósticos
    development: 75
    max_documents: {train: 40, development: 2, test: 20}
    protocol: official

models:
  - name: SmolLM3-3B
    path: HuggingFaceTB/SmolLM3-3B
    template_arguments: {enable_thinking: false}

baselines: [gazetteer, crf]

formats: [ojson]
grounders:
  ojson: [offset, count-matched]
seeds: [13]

prompts:
  original:
    wording: |-
      Identifica en el siguiente texto clínico todas las menciones de esta etiqueta:
      {labels}
      {format}

      Texto:
      {text}

      Respuesta:

# A step for each report, at a rate for so few steps. None of these was tuned.
training: {rank: 16, alpha: 32, dropout: 0, learning_rate: 5e-4, warmup: 0.1, epochs: 1, batch_size: 1}
generation: {max_new_tokens: 874}  # the paper's rule, on all 75 development reports

contrasts:
  - {a: {grounder: count-matched}, b: {grounder: offset}, family: planned}
  - {a: {grounder: count-matched}, b: {system: crf}, family: baselines}
  - {a: {grounder: count-matched}, b: {system: gazetteer}, family: baselines}
