name: bfloat16
description: QLoRA and LoRA on the data and the tiny model of version-1-every-kind.
parts:
  - &qlora
    name: qlora
    tasks:
      notes: {train: train.jsonl, test: test.jsonl, development: 2}
    models: {name: tiny, path: language-model}
    formats: tsv
    seeds: 13
    prompts:
      short: {wording: "{labels} {format} [{text}]", instructions: {tsv: T}}
    training: {rank: 8, alpha: 16, learning_rate: 0.01, epochs: 20, batch_size: 4}
    generation: {engine: transformers}
  - <<: *qlora
    name: lora
    training: {method: lora, rank: 8, alpha: 16, learning_rate: 0.01, epochs: 20, batch_size: 4}
