# What the paper's studies share. Training and statistics keep spanref's defaults, which are the
# paper's. Its prompts were not available, so these definitions and wordings are spanref's own.
published: span-reference-study

tasks:
  distemist: &task
    corpus: distemist
    labels:
      ENFERMEDAD: enfermedades, trastornos, lesiones y otros diagnósticos
    development: 75
    protocol: official
    external:
      carmen: {corpus: carmen-i, protocol: strict}
  medprocner:
    <<: *task
    corpus: medprocner
    labels:
      PROCEDIMIENTO: procedimientos clínicos de diagnóstico, tratamiento, prevención o soporte
  symptemist:
    <<: *task
    corpus: symptemist
    labels:
      SINTOMA: síntomas, signos y hallazgos clínicos

models:
  - {name: Qwen2.5-3B, path: Qwen/Qwen2.5-3B-Instruct}
  - {name: Llama-3.2-3B, path: meta-llama/Llama-3.2-3B-Instruct}

formats: [ixml, mjson, tsv, ojson]

prompts:
  original:
    wording: |-
      Identifica en el siguiente texto clínico todas las menciones de esta etiqueta:
      {labels}
      {format}

      Texto:
      {text}

      Respuesta:
