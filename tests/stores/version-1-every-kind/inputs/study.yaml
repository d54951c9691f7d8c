name: every-kind
description: A run of each kind, on synthetic notes. Its models are tiny and have random weights.
parts:
  - name: local
    tasks: &tasks
      notes: {train: train.jsonl, test: test.jsonl, development: 2}
    models: {name: tiny, path: language-model}
    formats: [tsv, ojson]
    grounders: {ojson: [offset, count-matched]}
    regimes: [fine-tuned, two-shot]
    seeds: 13
    example_seeds: 13
    prompts: &prompts
      short: {wording: "{labels} {format} [{text}]", instructions: {tsv: T, ojson: O}}
    training: {rank: 8, alpha: 16, learning_rate: 0.01, epochs: 20, batch_size: 4}
    generation: {engine: transformers}
    imported: {path: answers.jsonl, system: elsewhere, format: tsv}
    baselines: [gazetteer, crf, {kind: encoder, model: encoder, learning_rate: 0.01}]
  - name: constrained
    tasks: *tasks
    models: {name: tiny, path: language-model}
    formats: tsv
    regimes: zero-shot
    constraints: source
    prompts: *prompts
    generation: {engine: transformers, draft_tokens: 4, concurrency: 2}
  - name: served
    tasks: *tasks
    models: {name: mock, server: "http://127.0.0.1:18765/v1"}
    formats: mjson
    regimes: zero-shot
    generation: {max_new_tokens: 50}
