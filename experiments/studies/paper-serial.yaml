extends: _paper.yaml
description: The primary adapters again, generating one sequence at a time.

generation: {concurrency: 1}

contrasts: []  # `paper` compares these runs with the concurrent ones
