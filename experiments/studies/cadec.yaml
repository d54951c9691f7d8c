description: >-
  A 135M model on the test set of CADEC, a tenth of whose spans have gaps, in a list and in a copy,
  beside a CRF.

tasks:
  cadec: {corpus: cadec}

models:
  - {name: SmolLM2-135M, path: HuggingFaceTB/SmolLM2-135M-Instruct}
formats: [tsv, brackets]
grounders: {tsv: ordered, brackets: aligned}
baselines: crf
seeds: 13
confidence: true

prompts:
  short:  # every token of the prompt costs CPU time
    language: en
    system: You find mentions.
    wording: "{labels}\n{format}\n{text}\nAnswer:"
    instructions:
      tsv: List every mention.
      brackets: Mark every mention.

# The rate and the rank are those of `ncbi`. A batch has about as many tokens as its two abstracts.
training: {method: lora, rank: 32, alpha: 32, dropout: 0, schedule: linear, epochs: 1, batch_size: 16, learning_rate: 0.002}
generation: {engine: transformers, concurrency: 50, draft_tokens: 8}

contrasts:
  - {a: tsv, b: brackets, family: planned}
  - {a: {system: SmolLM2-135M}, b: {system: crf}, family: planned}
