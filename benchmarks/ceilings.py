"""What a perfect model would score in each list format, and how many tokens it would write.

python benchmarks/ceilings.py DATA. It needs the 135M model's tokenizer, and no torch.
"""

import logging
import sys

from spanref.corpora import read_builtin
from spanref.harness import roundtrip
from tokenizers import Tokenizer

CORPORA = ("ncbi-disease", "distemist", "medprocner", "symptemist")
PIPELINES = (("tsv", "count-matched"), ("tsv", "ordered"), ("distinct", None), ("anchored", None))


def main(data: str, tokenizer: Tokenizer) -> None:
    logging.getLogger("spanref").setLevel(logging.ERROR)
    for name in CORPORA:
        test, tokens = read_builtin(name, "test", data), {}
        for fmt, grounder in PIPELINES:
            found = roundtrip(test, fmt, grounder=grounder)
            targets = [a.generation.output for trace in found.traces for a in trace.answers]
            tokens[fmt] = sum(map(len, tokenizer.encode_batch(targets)))
            print(
                f"{name}, {fmt}, {grounder or 'its own'}: precision {found.score.precision:.4f}, "
                f"recall {found.score.recall:.4f}, F1 {found.score.f1:.4f}, "
                f"{tokens[fmt] / tokens['tsv']:.2f} times the tokens of tsv"
            )


if __name__ == "__main__":
    main(sys.argv[1], Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"))
