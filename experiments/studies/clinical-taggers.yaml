description: The gazetteer and the CRF, on the paper's training split and the three official test sets.

tasks:
  distemist: {corpus: distemist, development: 75, protocol: official}
  medprocner: {corpus: medprocner, development: 75, protocol: official}
  symptemist: {corpus: symptemist, development: 75, protocol: official}

baselines: [gazetteer, crf]
