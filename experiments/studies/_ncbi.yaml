# What the studies that train on NCBI disease share.
tasks:
  ncbi: {corpus: ncbi-disease}

models:
  - {name: SmolLM2-135M, path: HuggingFaceTB/SmolLM2-135M-Instruct}

prompts:
  short:  # every token of the prompt costs CPU time
    language: en
    system: You find mentions.
    wording: "{labels}\n{format}\n{text}\nAnswer:"
    instructions:
      tsv: List every mention.
      distinct: List each mention once.
      anchored: List every mention, with context.
      brackets: Mark every mention.

training: {method: lora, rank: 32, alpha: 32, dropout: 0, schedule: linear, epochs: 1, batch_size: 2}
generation: {engine: transformers, concurrency: 25, draft_tokens: 8}
