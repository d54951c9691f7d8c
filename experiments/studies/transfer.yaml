description: >-
  A 135M model is trained on three domains of CrossNER and on BC5CDR, and tested on two domains
  that it has not seen, most of whose labels are new to it.

tasks:
  literature: {corpus: crossner-literature}
  politics: {corpus: crossner-politics}
  science: {corpus: crossner-science}
  bc5cdr: {corpus: bc5cdr}
  # uniner asks each sentence once for each label, so a sample keeps this within reach of a CPU.
  music: {corpus: crossner-music, max_documents: {test: 150}}
  ai: {corpus: crossner-ai, max_documents: {test: 150}}

mixtures:
  mixture: {literature: {cap: 80}, politics: {cap: 80}, science: {cap: 80}, bc5cdr: {cap: 80}}
trained_on: mixture
tested_on: [music, ai]

models:
  - {name: SmolLM2-135M, path: HuggingFaceTB/SmolLM2-135M-Instruct}
formats: [brackets, gner, uniner]
baselines: crf
seeds: 13

prompts:
  short:  # every token of the prompt costs CPU time
    language: en
    system: You find mentions.
    wording: "{labels}\n{format}\n{text}\nAnswer:"
    instructions:
      brackets: Mark every mention.
      gner: Tag every word.
      uniner: List every mention.

training: {method: lora, rank: 32, alpha: 32, dropout: 0, schedule: linear, epochs: 1, batch_size: 2, learning_rate: 0.002}
generation: {engine: transformers, concurrency: 25, draft_tokens: 8}

contrasts:
  - {a: gner, b: brackets, pool: task, family: pooled}
  - {a: uniner, b: brackets, pool: task, family: pooled}
  - {a: uniner, b: gner, pool: task, family: pooled}
