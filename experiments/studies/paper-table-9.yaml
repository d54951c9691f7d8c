extends: paper
description: The paper's Table 9, which sets the fine-tuned runs beside the prompted ones.

parts: [paper-primary, paper-prompted]

contrasts:
  - a: {study: paper-prompted, regime: zero-shot}
    b: {study: paper-primary, regime: fine-tuned}
  - a: {study: paper-prompted, regime: three-shot}
    b: {study: paper-primary, regime: fine-tuned}

tables: {serial-agreement: null}
