description: >-
  Taggers and generative formats on Turkish WikiANN, by the number of training sentences. Its
  labels come from Wikipedia's links, and one test sentence in eight is also a training sentence.

parts:
  - name: wikiann-taggers
    description: The gazetteer and the CRF, on the whole test set.
    tasks:
      wikiann: {corpus: wikiann-tr}
    baselines: [gazetteer, crf]
    training_sizes: [200, 1000, 5000, all]

  - name: wikiann-small
    description: >-
      All kinds of system at two small budgets, on a sample of the test set that two CPU cores can
      generate for. The 135M model was pretrained almost only on English.
    tasks:
      wikiann:
        corpus: wikiann-tr
        labels: {PER: person, ORG: organisation, LOC: location}
        max_documents: {development: 500, test: 300}
    baselines:
      - gazetteer
      - crf
      - {name: mBERT, kind: encoder, model: google-bert/bert-base-multilingual-cased}
    models:
      - {name: SmolLM2-135M, path: HuggingFaceTB/SmolLM2-135M-Instruct}
    formats: [tags, tsv]
    training_sizes: [100, 400]
    seeds: [13]
    prompts:
      short:  # every token of the prompt costs CPU time
        language: en
        system: You find names.
        wording: "Labels:\n{labels}\n{format}\nText:\n{text}\n---"
    training: {rank: 16, alpha: 32, dropout: 0, learning_rate: 1.5e-3, epochs: 1, batch_size: 4}
    contrasts:
      - {a: {}, b: {system: crf}, family: against the CRF}
      - {a: tags, b: tsv}
