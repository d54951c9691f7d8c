description: Every experiment of the span-reference study, with its published figures beside yours.

parts: [paper-primary, paper-serial, paper-diagnostic, paper-prompted, paper-wording, paper-carmen]

contrasts:
  - {a: {study: paper-serial}, b: {study: paper-primary}}
  - a: {study: paper-prompted, regime: zero-shot}
    b: {study: paper-primary, regime: fine-tuned}
  - a: {study: paper-prompted, regime: three-shot}
    b: {study: paper-primary, regime: fine-tuned}

tables:
  serial-agreement: {title: "The paper's Section 4.5: serial against concurrent generation", like: agreement}
  table-9:
    title: "The paper's Table 9: F1 fine-tuned, zero-shot and three-shot"
    measures: [f1]
    where: {study: [paper-primary, paper-prompted]}
    across: [study, regime]
