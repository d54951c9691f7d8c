extends: _ncbi.yaml
description: Four formats on the NCBI disease corpus, on its development split.

splits: development
baselines: [gazetteer, crf]
formats: [distinct, tsv, anchored, brackets]
grounders: {tsv: [ordered, count-matched], brackets: [aligned, tag-position]}
seeds: [13]
training: {learning_rate: 2e-3}  # `ncbi-tuning` selects it for every format
generation: {concurrency: 34}
