"""What became of the finished outputs of a study's `source`-constrained runs.

python benchmarks/constraints.py OUT_FOLDER
"""

import sys
from pathlib import Path

from spanref.harness.results.scoring import StoredStudy
from spanref.harness.store.manifest import read_manifest


def main(folder: str) -> None:
    study = StoredStudy(*read_manifest(Path(folder)))
    print(
        "engine regime format outputs finished parsed with_candidate candidates absent ungrounded"
    )
    read = [(entry, at) for entry in study.manifest.runs for at in entry.conditions]
    for entry, at in read:
        if not entry.run or at.constraint != "source":
            continue
        found = study.readout(entry, at).source.evaluate(study.corpora[at.corpus])
        answers = [answer for trace in found.traces for answer in trace.answers]
        ended = {a.query: a.parsed for a in answers if a.generation.finish_reason == "stop"}
        items = [item for trace in found.traces for item in trace.candidates if item.query in ended]
        print(
            *(entry.engine, at.regime, at.format),
            *(len(answers), len(ended), sum(parsed.fully_parsed for parsed in ended.values())),
            *(sum(bool(parsed.candidates) for parsed in ended.values()), len(items)),
            sum(item.route == "absent" for item in items),
            sum(item.span is None for item in items),
        )


if __name__ == "__main__":
    main(sys.argv[1])
