description: Examples that are like the query against random ones, on Turkish WikiANN.

tasks:
  wikiann:
    corpus: wikiann-tr
    max_documents: {train: 5000, test: 200}

models: [{name: SmolLM2-135M, path: HuggingFaceTB/SmolLM2-135M-Instruct}]
precision: bfloat16
formats: tsv
regimes: three-shot
generation: {engine: transformers, max_new_tokens: 40}

prompts:
  short:  # every token of the prompt costs CPU time
    system: You find names.
    wording: "{format}\n{text}\n---"
    instructions: {tsv: "List each name, a tab, and PER, ORG or LOC."}

ablate:
  prompts.short.examples: [bm25, embedding]
