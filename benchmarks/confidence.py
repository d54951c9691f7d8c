"""Other rules for a candidate's confidence, on the runs of a study that kept log-probabilities.

python benchmarks/confidence.py FOLDER. Give it runs on development data.
"""

import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from spanref.harness.results.scoring import StoredStudy
from spanref.harness.store.manifest import read_manifest
from spanref.scorers import Evaluation
from spanref.scorers.calibration import Calibration

Rule = Callable[[Sequence[float]], float]
RULES: dict[str, Rule] = {"product": sum, "lowest": min, "geometric mean": fmean}


def figures(found: Evaluation, rule: Rule, with_words: bool) -> str:
    """`with_words` also takes the words between a copy's markers."""
    judged = []
    for trace in found.traces:
        tokens = {id(own.query): own.generation.logprobs or () for own in trace.answers}
        best = {}
        for item in (item for item in trace.candidates if item.span):
            places = item.candidate.position_in_output
            places = [(places[0][0], places[-1][1])] if with_words else places
            logprobs = [
                logprob
                for start, end, logprob in tokens[id(item.query)]
                if any(start < last and first < end for first, last in places)
            ]
            best[item.span] = max(math.exp(rule(logprobs)), best.get(item.span, 0))
        judged += [(sure, span in trace.document.spans) for span, sure in best.items()]
    calibration = Calibration.of(judged)
    each = calibration.as_dict().items() if calibration else ()
    return ", ".join([f"{len(judged)} spans", *(f"{k} {v:.3f}" for k, v in each if v is not None)])


def main(folder: str) -> None:
    study = StoredStudy(*read_manifest(Path(folder)))
    for entry, at, source in study.readouts(study.manifest.runs):
        if source and source.pipeline:
            print(entry.id)
            found = source.evaluate(study.corpora[at.corpus])
            for with_words in (False, True)[: 1 + ("copy" in source.pipeline.fmt.supplies)]:
                for name, rule in RULES.items():
                    words = ", with the words" * with_words
                    print(f"  {name}{words}: {figures(found, rule, with_words)}")


if __name__ == "__main__":
    main(sys.argv[1])
