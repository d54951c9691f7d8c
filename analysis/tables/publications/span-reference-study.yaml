# Figures published by the paper named under `credit`, and its authors' work. spanref measured none
# of them. Keys under `tables` are the names of the study tables that they are shown beside.
credit: >-
  “Span-Reference and Grounding Reliability in Generative Spanish Clinical Named Entity
  Recognition: A Validation Study”

setup:
  models: {Qwen/Qwen2.5-3B-Instruct: qwen, meta-llama/Llama-3.2-3B-Instruct: llama}
  tasks:  # gold spans
    distemist: {train: 7193, development: 872, test: 2598, carmen: 4911}
    medprocner: {train: 9875, development: 1190, test: 3619, carmen: 5556}
    symptemist: {train: 8119, development: 973, test: 3104, carmen: 7116}
  documents:
    {train: 675, train with confirmation: 600, development: 75, confirmation: 75, test: 250,
     carmen: 458}
  protocols: {development: official, confirmation: official, test: official, carmen: strict}
  training: {method: qlora, rank: 64, epochs: 5, batch_size: 8}
  seeds: {usual: [13, 17, 19], paper-wording: [13]}
  example_seeds: [13, 17, 23]
  engine: vllm

tables:
  table-2:
    figures:
      - columns: [task, split, documents, rows]
        rows:
          - [distemist, train, 675, 7193]
          - [distemist, development, 75, 872]
          - [distemist, test, 250, 2598]
          - [symptemist, train, 675, 8119]
          - [symptemist, development, 75, 973]
          - [symptemist, test, 250, 3104]
          - [medprocner, train, 675, 9875]
          - [medprocner, development, 75, 1190]
          - [medprocner, test, 250, 3619]
      - holds_for: {split: all before test}
        columns: [task, overlapping, nested, crossing]
        rows:
          - [distemist, 4.0%, 3.6%, 0.4%]
          - [symptemist, 0.6%, 0.2%, 0.5%]
          - [medprocner, 3.8%, 3.1%, 0.7%]
  table-3:
    ranges: Published ranges are over its tasks and models.
    figures:
      - columns: [format, target_tokens, limit]
        rows:
          - [ixml, 1122–1379, 2768–4529]
          - [mjson, 202–296, 603–1295]
          - [tsv, 151–227, 458–990]
          - [ojson, 308–503, 938–2162]
  conversion-check:
    statement: >-
      It recovered every mention, every position for ixml and ojson, and 94.9–96.7% of positions
      for mjson and tsv.
  table-5:
    statement: >-
      As uncontrolled context, it gives the best shared-task F1 as 0.777 for DisTEMIST, 0.799 for
      MedProcNER and 0.748 for SympTEMIST.
    figures:
      - holds_for: {split: test, regime: fine-tuned}
        columns: [task, system, format, grounder, precision, recall, f1]
        rows:
          - [distemist, qwen, ixml, tag-position, 0.772 ± 0.008, 0.663 ± 0.023, 0.713 ± 0.010]
          - [distemist, qwen, mjson, count-matched, 0.713 ± 0.006, 0.685 ± 0.009, 0.698 ± 0.007]
          - [distemist, qwen, tsv, count-matched, 0.711 ± 0.006, 0.703 ± 0.002, 0.707 ± 0.003]
          - [distemist, qwen, ojson, offset, 0.804 ± 0.120 †, 0.002 ± 0.001, 0.004 ± 0.002]
          - [distemist, llama, ixml, tag-position, 0.763 ± 0.003, 0.634 ± 0.019, 0.692 ± 0.011]
          - [distemist, llama, mjson, count-matched, 0.728 ± 0.001, 0.676 ± 0.008, 0.701 ± 0.004]
          - [distemist, llama, tsv, count-matched, 0.716 ± 0.007, 0.681 ± 0.004, 0.698 ± 0.003]
          - [distemist, llama, ojson, offset, 0.958 ± 0.072 †, 0.002 ± 0.000, 0.005 ± 0.001]
          - [medprocner, qwen, ixml, tag-position, 0.805 ± 0.007, 0.671 ± 0.017, 0.732 ± 0.007]
          - [medprocner, qwen, mjson, count-matched, 0.741 ± 0.004, 0.721 ± 0.005, 0.731 ± 0.002]
          - [medprocner, qwen, tsv, count-matched, 0.732 ± 0.004, 0.740 ± 0.002, 0.736 ± 0.003]
          - [medprocner, qwen, ojson, offset, 0.600 ± 0.529 †, 0.001 ± 0.001, 0.002 ± 0.002]
          - [medprocner, llama, ixml, tag-position, 0.770 ± 0.005, 0.678 ± 0.009, 0.721 ± 0.004]
          - [medprocner, llama, mjson, count-matched, 0.738 ± 0.006, 0.713 ± 0.007, 0.725 ± 0.004]
          - [medprocner, llama, tsv, count-matched, 0.733 ± 0.008, 0.719 ± 0.005, 0.726 ± 0.005]
          - [medprocner, llama, ojson, offset, 0.822 ± 0.168 †, 0.001 ± 0.000, 0.002 ± 0.001]
          - [symptemist, qwen, ixml, tag-position, 0.722 ± 0.011, 0.581 ± 0.020, 0.644 ± 0.016]
          - [symptemist, qwen, mjson, count-matched, 0.632 ± 0.005, 0.642 ± 0.006, 0.637 ± 0.003]
          - [symptemist, qwen, tsv, count-matched, 0.636 ± 0.004, 0.666 ± 0.011, 0.651 ± 0.007]
          - [symptemist, qwen, ojson, offset, 0.750 ± 0.250 †, 0.001 ± 0.000, 0.001 ± 0.001]
          - [symptemist, llama, ixml, tag-position, 0.707 ± 0.003, 0.614 ± 0.015, 0.657 ± 0.008]
          - [symptemist, llama, mjson, count-matched, 0.650 ± 0.004, 0.647 ± 0.005, 0.649 ± 0.004]
          - [symptemist, llama, tsv, count-matched, 0.656 ± 0.009, 0.651 ± 0.009, 0.654 ± 0.003]
          - [symptemist, llama, ojson, offset, 1.000 ± 0.000 †, 0.001 ± 0.001, 0.002 ± 0.001]
  table-6:
    figures:
      - holds_for: {split: test, regime: fine-tuned}
        columns:
          [task, system, format, grounder, syntax_valid, fully_parsed, grounded, correct, boundary]
        rows:
          - [distemist, qwen, ixml, tag-position, 99.2%, 98.9%, 88.7%, 68.4%, 12.4%]
          - [distemist, qwen, mjson, count-matched, 98.9%, 98.9%, 98.7%, 70.4%, 12.5%]
          - [distemist, qwen, tsv, count-matched, 99.6%, 99.6%, 98.6%, 70.0%, 12.3%]
          - [distemist, qwen, ojson, offset, 99.1%, 99.1%, 0.2%, 0.2%, 0.0%]
          - [distemist, llama, ixml, tag-position, 98.8%, 98.8%, 86.0%, 65.6%, 12.5%]
          - [distemist, llama, mjson, count-matched, 99.3%, 99.3%, 98.9%, 71.9%, 13.0%]
          - [distemist, llama, tsv, count-matched, 99.2%, 98.9%, 97.3%, 69.7%, 13.0%]
          - [distemist, llama, ojson, offset, 96.4%, 96.4%, 0.2%, 0.2%, 0.0%]
          - [medprocner, qwen, ixml, tag-position, 98.9%, 98.9%, 86.2%, 69.3%, 11.4%]
          - [medprocner, qwen, mjson, count-matched, 99.1%, 99.1%, 99.1%, 73.4%, 13.3%]
          - [medprocner, qwen, tsv, count-matched, 99.7%, 99.6%, 99.1%, 72.5%, 13.2%]
          - [medprocner, qwen, ojson, offset, 99.2%, 99.2%, 0.1%, 0.1%, 0.0%]
          - [medprocner, llama, ixml, tag-position, 97.5%, 97.5%, 89.7%, 69.0%, 13.4%]
          - [medprocner, llama, mjson, count-matched, 99.1%, 99.1%, 99.2%, 73.2%, 13.8%]
          - [medprocner, llama, tsv, count-matched, 99.9%, 99.6%, 99.0%, 72.5%, 14.0%]
          - [medprocner, llama, ojson, offset, 98.7%, 98.4%, 0.1%, 0.1%, 0.0%]
          - [symptemist, qwen, ixml, tag-position, 99.6%, 99.6%, 86.8%, 62.7%, 13.2%]
          - [symptemist, qwen, mjson, count-matched, 99.1%, 99.1%, 98.3%, 62.0%, 14.9%]
          - [symptemist, qwen, tsv, count-matched, 99.6%, 99.5%, 96.6%, 61.3%, 13.9%]
          - [symptemist, qwen, ojson, offset, 99.3%, 99.3%, 0.1%, 0.1%, 0.0%]
          - [symptemist, llama, ixml, tag-position, 98.0%, 98.0%, 89.6%, 63.3%, 14.3%]
          - [symptemist, llama, mjson, count-matched, 98.4%, 98.4%, 99.2%, 64.4%, 14.9%]
          - [symptemist, llama, tsv, count-matched, 99.7%, 99.6%, 94.6%, 61.9%, 14.0%]
          - [symptemist, llama, ojson, offset, 99.6%, 99.6%, 0.1%, 0.1%, 0.0%]
  table-7:
    figures:
      - holds_for: {split: confirmation, regime: fine-tuned}
        columns: [task, system, format, grounder, f1]
        rows:
          - [distemist, qwen, ojson, offset, 0.0009]
          - [distemist, qwen, ojson-explicit, offset, 0.0077]
          - [distemist, qwen, occjson, occurrence, 0.7051]
          - [distemist, qwen, ojson, count-matched, 0.6818]
          - [distemist, qwen, ojson-explicit, count-matched, 0.6810]
          - [distemist, llama, ojson, offset, 0.0052]
          - [distemist, llama, ojson-explicit, offset, 0.0026]
          - [distemist, llama, occjson, occurrence, 0.7097]
          - [distemist, llama, ojson, count-matched, 0.6642]
          - [distemist, llama, ojson-explicit, count-matched, 0.6637]
          - [medprocner, qwen, ojson, offset, 0.0026]
          - [medprocner, qwen, ojson-explicit, offset, 0.0040]
          - [medprocner, qwen, occjson, occurrence, 0.7400]
          - [medprocner, qwen, ojson, count-matched, 0.7008]
          - [medprocner, qwen, ojson-explicit, count-matched, 0.6888]
          - [medprocner, llama, ojson, offset, 0.0000]
          - [medprocner, llama, ojson-explicit, offset, 0.0000]
          - [medprocner, llama, occjson, occurrence, 0.7118]
          - [medprocner, llama, ojson, count-matched, 0.6876]
          - [medprocner, llama, ojson-explicit, count-matched, 0.6865]
          - [symptemist, qwen, ojson, offset, 0.0007]
          - [symptemist, qwen, ojson-explicit, offset, 0.0000]
          - [symptemist, qwen, occjson, occurrence, 0.6520]
          - [symptemist, qwen, ojson, count-matched, 0.6136]
          - [symptemist, qwen, ojson-explicit, count-matched, 0.6185]
          - [symptemist, llama, ojson, offset, 0.0000]
          - [symptemist, llama, ojson-explicit, offset, 0.0000]
          - [symptemist, llama, occjson, occurrence, 0.6622]
          - [symptemist, llama, ojson, count-matched, 0.6110]
          - [symptemist, llama, ojson-explicit, count-matched, 0.6034]
      - holds_for: {split: confirmation, regime: fine-tuned}
        columns: [task, system, difference]
        rows:
          - [distemist, qwen, "0.0069 [0.0009, 0.0147]"]
          - [distemist, llama, "-0.0026 [-0.0091, 0.0035]"]
          - [medprocner, qwen, "0.0013 [-0.0027, 0.0063]"]
          - [medprocner, llama, "0.0000 [0.0000, 0.0000]"]
          - [symptemist, qwen, "-0.0007 [-0.0023, 0.0000]"]
          - [symptemist, llama, "0.0000 [0.0000, 0.0000]"]
  table-8:
    statement: Its counts pool two models and three seeds.
    figures:
      - holds_for: {split: confirmation, regime: fine-tuned}
        columns:
          [task, format, grounder, candidates, absent, bad_reference, correct, boundary,
           wrong_occurrence, spurious, omitted]
        rows:
          - [distemist, ojson, offset, 4804, 0.5%, 99.3%, 0.1%, <0.1%, <0.1%, 0.0%, 99.8%]
          - [distemist, ojson-explicit, offset, 4797, 0.6%, 99.1%, 0.3%, <0.1%, 0.0%, <0.1%, 99.7%]
          - [distemist, occjson, occurrence, 4703, 0.8%, 0.6%, 69.5%, 13.5%, 1.7%, 13.9%, 15.8%]
          - [medprocner, ojson, offset, 6089, 0.7%, 99.2%, 0.1%, <0.1%, 0.0%, 0.0%, 99.9%]
          - [medprocner, ojson-explicit, offset, 6118, 0.5%, 99.3%, 0.1%, <0.1%, 0.0%, 0.0%, 99.9%]
          - [medprocner, occjson, occurrence, 6082, 0.4%, 0.8%, 71.9%, 15.8%, 1.1%, 9.9%, 12.3%]
          - [symptemist, ojson, offset, 5940, 0.8%, 99.1%, <0.1%, <0.1%, 0.0%, 0.0%, 100.0%]
          - [symptemist, ojson-explicit, offset, 5872, 0.8%, 99.2%, 0.0%, 0.0%, 0.0%, 0.0%, 100.0%]
          - [symptemist, occjson, occurrence, 5922, 0.8%, 0.7%, 62.7%, 15.0%, 0.7%, 19.9%, 16.7%]
  table-9:
    figures:
      - holds_for: {split: test}
        columns: [task, system, format, grounder, regime, f1]
        rows:
          - [distemist, qwen, ixml, tag-position, fine-tuned, 0.713 ± 0.010]
          - [distemist, qwen, ixml, tag-position, zero-shot, 0.000]
          - [distemist, qwen, ixml, tag-position, three-shot, 0.028 ± 0.012]
          - [distemist, qwen, mjson, count-matched, fine-tuned, 0.698 ± 0.007]
          - [distemist, qwen, mjson, count-matched, zero-shot, 0.118]
          - [distemist, qwen, mjson, count-matched, three-shot, 0.165 ± 0.072]
          - [distemist, qwen, tsv, count-matched, fine-tuned, 0.707 ± 0.003]
          - [distemist, qwen, tsv, count-matched, zero-shot, 0.006]
          - [distemist, qwen, tsv, count-matched, three-shot, 0.203 ± 0.040]
          - [distemist, qwen, ojson, offset, fine-tuned, 0.004 ± 0.002]
          - [distemist, qwen, ojson, offset, zero-shot, 0.000]
          - [distemist, qwen, ojson, offset, three-shot, 0.000 ± 0.000]
          - [distemist, llama, ixml, tag-position, fine-tuned, 0.692 ± 0.011]
          - [distemist, llama, ixml, tag-position, zero-shot, 0.000]
          - [distemist, llama, ixml, tag-position, three-shot, 0.000 ± 0.000]
          - [distemist, llama, mjson, count-matched, fine-tuned, 0.701 ± 0.004]
          - [distemist, llama, mjson, count-matched, zero-shot, 0.000]
          - [distemist, llama, mjson, count-matched, three-shot, 0.326 ± 0.001]
          - [distemist, llama, tsv, count-matched, fine-tuned, 0.698 ± 0.003]
          - [distemist, llama, tsv, count-matched, zero-shot, 0.000]
          - [distemist, llama, tsv, count-matched, three-shot, 0.352 ± 0.003]
          - [distemist, llama, ojson, offset, fine-tuned, 0.005 ± 0.001]
          - [distemist, llama, ojson, offset, zero-shot, 0.000]
          - [distemist, llama, ojson, offset, three-shot, 0.000 ± 0.000]
          - [medprocner, qwen, ixml, tag-position, fine-tuned, 0.732 ± 0.007]
          - [medprocner, qwen, ixml, tag-position, zero-shot, 0.000]
          - [medprocner, qwen, ixml, tag-position, three-shot, 0.009 ± 0.004]
          - [medprocner, qwen, mjson, count-matched, fine-tuned, 0.731 ± 0.002]
          - [medprocner, qwen, mjson, count-matched, zero-shot, 0.099]
          - [medprocner, qwen, mjson, count-matched, three-shot, 0.230 ± 0.023]
          - [medprocner, qwen, tsv, count-matched, fine-tuned, 0.736 ± 0.003]
          - [medprocner, qwen, tsv, count-matched, zero-shot, 0.002]
          - [medprocner, qwen, tsv, count-matched, three-shot, 0.262 ± 0.031]
          - [medprocner, qwen, ojson, offset, fine-tuned, 0.002 ± 0.002]
          - [medprocner, qwen, ojson, offset, zero-shot, 0.000]
          - [medprocner, qwen, ojson, offset, three-shot, 0.000 ± 0.000]
          - [medprocner, llama, ixml, tag-position, fine-tuned, 0.721 ± 0.004]
          - [medprocner, llama, ixml, tag-position, zero-shot, 0.000]
          - [medprocner, llama, ixml, tag-position, three-shot, 0.000 ± 0.000]
          - [medprocner, llama, mjson, count-matched, fine-tuned, 0.725 ± 0.004]
          - [medprocner, llama, mjson, count-matched, zero-shot, 0.000]
          - [medprocner, llama, mjson, count-matched, three-shot, 0.348 ± 0.020]
          - [medprocner, llama, tsv, count-matched, fine-tuned, 0.726 ± 0.005]
          - [medprocner, llama, tsv, count-matched, zero-shot, 0.000]
          - [medprocner, llama, tsv, count-matched, three-shot, 0.386 ± 0.019]
          - [medprocner, llama, ojson, offset, fine-tuned, 0.002 ± 0.001]
          - [medprocner, llama, ojson, offset, zero-shot, 0.000]
          - [medprocner, llama, ojson, offset, three-shot, 0.000 ± 0.000]
          - [symptemist, qwen, ixml, tag-position, fine-tuned, 0.644 ± 0.016]
          - [symptemist, qwen, ixml, tag-position, zero-shot, 0.000]
          - [symptemist, qwen, ixml, tag-position, three-shot, 0.011 ± 0.007]
          - [symptemist, qwen, mjson, count-matched, fine-tuned, 0.637 ± 0.003]
          - [symptemist, qwen, mjson, count-matched, zero-shot, 0.131]
          - [symptemist, qwen, mjson, count-matched, three-shot, 0.189 ± 0.017]
          - [symptemist, qwen, tsv, count-matched, fine-tuned, 0.651 ± 0.007]
          - [symptemist, qwen, tsv, count-matched, zero-shot, 0.024]
          - [symptemist, qwen, tsv, count-matched, three-shot, 0.245 ± 0.016]
          - [symptemist, qwen, ojson, offset, fine-tuned, 0.001 ± 0.001]
          - [symptemist, qwen, ojson, offset, zero-shot, 0.000]
          - [symptemist, qwen, ojson, offset, three-shot, 0.000 ± 0.000]
          - [symptemist, llama, ixml, tag-position, fine-tuned, 0.657 ± 0.008]
          - [symptemist, llama, ixml, tag-position, zero-shot, 0.000]
          - [symptemist, llama, ixml, tag-position, three-shot, 0.000 ± 0.000]
          - [symptemist, llama, mjson, count-matched, fine-tuned, 0.649 ± 0.004]
          - [symptemist, llama, mjson, count-matched, zero-shot, 0.000]
          - [symptemist, llama, mjson, count-matched, three-shot, 0.241 ± 0.014]
          - [symptemist, llama, tsv, count-matched, fine-tuned, 0.654 ± 0.003]
          - [symptemist, llama, tsv, count-matched, zero-shot, 0.000]
          - [symptemist, llama, tsv, count-matched, three-shot, 0.271 ± 0.003]
          - [symptemist, llama, ojson, offset, fine-tuned, 0.002 ± 0.001]
          - [symptemist, llama, ojson, offset, zero-shot, 0.000]
          - [symptemist, llama, ojson, offset, three-shot, 0.000 ± 0.000]
  table-10:
    figures:
      - holds_for: {study: paper-carmen-primary, split: carmen, regime: fine-tuned}
        columns: [task, system, format, grounder, f1]
        rows:
          - [distemist, qwen, ixml, tag-position, 0.147 ± 0.013]
          - [distemist, qwen, mjson, count-matched, 0.610 ± 0.004]
          - [distemist, qwen, tsv, count-matched, 0.659 ± 0.007]
          - [distemist, qwen, ojson, offset, 0.001 ± 0.001]
          - [distemist, llama, ixml, tag-position, 0.135 ± 0.014]
          - [distemist, llama, mjson, count-matched, 0.618 ± 0.011]
          - [distemist, llama, tsv, count-matched, 0.653 ± 0.003]
          - [distemist, llama, ojson, offset, 0.001 ± 0.001]
          - [medprocner, qwen, ixml, tag-position, 0.177 ± 0.009]
          - [medprocner, qwen, mjson, count-matched, 0.652 ± 0.004]
          - [medprocner, qwen, tsv, count-matched, 0.654 ± 0.009]
          - [medprocner, qwen, ojson, offset, 0.002 ± 0.000]
          - [medprocner, llama, ixml, tag-position, 0.157 ± 0.008]
          - [medprocner, llama, mjson, count-matched, 0.639 ± 0.000]
          - [medprocner, llama, tsv, count-matched, 0.642 ± 0.002]
          - [medprocner, llama, ojson, offset, 0.002 ± 0.001]
          - [symptemist, qwen, ixml, tag-position, 0.160 ± 0.003]
          - [symptemist, qwen, mjson, count-matched, 0.633 ± 0.015]
          - [symptemist, qwen, tsv, count-matched, 0.646 ± 0.004]
          - [symptemist, qwen, ojson, offset, 0.001 ± 0.001]
          - [symptemist, llama, ixml, tag-position, 0.113 ± 0.007]
          - [symptemist, llama, mjson, count-matched, 0.631 ± 0.009]
          - [symptemist, llama, tsv, count-matched, 0.636 ± 0.003]
          - [symptemist, llama, ojson, offset, 0.002 ± 0.002]
      - holds_for: {study: paper-carmen-diagnostic, split: carmen, regime: fine-tuned}
        columns: [task, system, format, grounder, f1]
        rows:
          - [distemist, qwen, ojson, offset, 0.002 ± 0.001]
          - [distemist, qwen, ojson-explicit, offset, 0.002 ± 0.001]
          - [distemist, qwen, occjson, occurrence, 0.610 ± 0.009]
          - [distemist, llama, ojson, offset, 0.001 ± 0.000]
          - [distemist, llama, ojson-explicit, offset, 0.001 ± 0.000]
          - [distemist, llama, occjson, occurrence, 0.610 ± 0.007]
          - [medprocner, qwen, ojson, offset, 0.001 ± 0.001]
          - [medprocner, qwen, ojson-explicit, offset, 0.001 ± 0.001]
          - [medprocner, qwen, occjson, occurrence, 0.652 ± 0.014]
          - [medprocner, llama, ojson, offset, 0.002 ± 0.000]
          - [medprocner, llama, ojson-explicit, offset, 0.002 ± 0.000]
          - [medprocner, llama, occjson, occurrence, 0.639 ± 0.002]
          - [symptemist, qwen, ojson, offset, 0.001 ± 0.001]
          - [symptemist, qwen, ojson-explicit, offset, 0.001 ± 0.000]
          - [symptemist, qwen, occjson, occurrence, 0.627 ± 0.010]
          - [symptemist, llama, ojson, offset, 0.001 ± 0.001]
          - [symptemist, llama, ojson-explicit, offset, 0.001 ± 0.000]
          - [symptemist, llama, occjson, occurrence, 0.613 ± 0.005]
  limit-reached:
    statement: Over all four formats, 94 of its 18,000 outputs (0.52%) reached their limit.
  grounding-rules:
    statement: >-
      Against count-matched, its F1 fell by 0.023–0.034 under first and rose by 0.001–0.007 under
      all.
  wording:
    statement: >-
      Under its own three wordings, F1 was 0.698–0.753 for ixml, mjson and tsv, and 0.002–0.007 for
      ojson.
  serial-agreement:
    statement: >-
      Its agreement was 71.5% in raw output, 92.8% in spans and 93.8% in counts. Its largest shift
      in F1 was 0.0025, and the mean 0.0008.
  three-shot-sets:
    statement: Its three sets gave 0.093–0.238 for Qwen with mjson on DisTEMIST.
