extends: _paper.yaml
description: Two other wordings of the DisTEMIST instruction, with one seed, on the development set.

tasks: {medprocner: null, symptemist: null}
seeds: [13]
splits: [development]

prompts:  # beside `original`, whose adapters are the primary ones
  extract:
    wording: |-
      Lee este caso clínico y extrae cada expresión que corresponda a la categoría indicada.
      {labels}
      {format}

      Caso clínico:
      {text}

      Extracción:
  question:
    wording: |-
      ¿Qué fragmentos del documento pertenecen al tipo de entidad que se define aquí? No omitas ninguno.
      {labels}
      {format}

      Documento:
      {text}

      Resultado:

contrasts:
  - {a: {prompt: extract}, b: {prompt: original}}
  - {a: {prompt: question}, b: {prompt: original}}

tables:
  wording: {title: "The paper's Section 4.5: F1 under three wordings", measures: [f1], across: [prompt]}
