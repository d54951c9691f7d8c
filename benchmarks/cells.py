"""Planning a sweep of 2,000 jobs, and reporting one of 500 cells against one of 50.

python benchmarks/cells.py DATA. No model runs: the outputs are gold, partly spoiled, and the losses
are random. Only the times mean anything.
"""

import json
import logging
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from reporting import spoiled
from spanref.harness import report
from spanref.harness.catalogue import load_study
from spanref.harness.engines import Completion
from spanref.harness.jobs.adapter import AdapterJob
from spanref.harness.scheduling.starting import start_study
from spanref.harness.store.keys import file_digest
from spanref.harness.store.records import RECORD, WEIGHTS, AdapterRecord
from spanref.harness.store.store import Store
from spanref.harness.store.versions import write_stored
from spanref.harness.store.workspace import Attempt, Workspace
from workload import Measured, in_new_process, timed

CORPUS, MODEL = "distemist", "HuggingFaceTB/SmolLM2-135M-Instruct"
RATES, RANKS = [5e-5, 1e-4, 2e-4, 4e-4, 8e-4], [4, 8, 16, 32, 64]
MOST_EPOCHS, TRIES = 10, 3


def write_sweep(folder: Path, epochs: int, formats: list[str]) -> Path:
    """It has 25 cells for each number of epochs and each format."""
    factors = {"learning_rate": RATES, "rank": RANKS, "epochs": [*range(1, epochs + 1)]}
    study = {
        "tasks": {CORPUS: {"corpus": CORPUS, "max_documents": {"train": 5, "all": 100}}},
        "models": MODEL,
        "formats": formats,
        "seeds": 13,
        "generation": {"engine": "transformers"},
        "sweep": {f"training.{key}": values for key, values in factors.items()},
    }
    (path := folder / f"sweep-{epochs}.yaml").write_text(json.dumps(study))
    return path


def planning(folder: Path) -> None:
    study = write_sweep(folder, MOST_EPOCHS, ["ixml", "mjson", "tsv", "ojson"])
    command = [Path(sys.executable).with_name("spanref"), "plan", "--quick"]
    ours, least = (
        min(
            (timed(subprocess.check_output, [*command, name]) for _ in range(TRIES)),
            key=lambda m: m.seconds,
        )
        for name in (study, "demo")
    )
    print(
        f"planning {ours.value.decode().splitlines()[-1]}, with the command's start, best of "
        f"{TRIES}: {ours.seconds:.1f} s, against {least.seconds:.1f} s for the demo",
        flush=True,
    )


def pretend(job: Any, store: Store, seed: int) -> None:
    attempt = Attempt(Workspace(store, job.key))
    attempt.runs_in({"hardware": "none", "versions": {}})
    recorded = job._recorded("none", attempt)
    if isinstance(job, AdapterJob):
        losses = [random.random() + 10 / step for step in range(1, 400)]
        counts = dict.fromkeys(("examples", "prompt_tokens", "target_tokens"), 1)
        with store.writing("adapters", job.key) as out:
            (out / WEIGHTS).write_text(job.key)
            digest = file_digest(out / WEIGHTS)
            write_stored(
                out / RECORD,
                AdapterRecord(**recorded, **counts, losses=losses, weights_sha256=digest),
            )
        return
    outputs = spoiled(job.data.splits["test"], job.planned.at.format, seed)
    recorded["inputs"] = job._with_weights(store.adapter(job.needs))
    job._store(
        [Completion(item.output, "stop", 1, 1) for item in outputs], recorded, store, attempt
    )


def measure_report(out: Path) -> Measured:
    shutil.rmtree(out.with_name("store") / "scores", ignore_errors=True)
    return timed(lambda: len(report(out).runs))


def main(data: str) -> None:
    logging.getLogger("spanref").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as name:
        planning(folder := Path(name))
        store, seconds = Store(folder / "store"), []
        for epochs in (1, MOST_EPOCHS):
            suite, out = (
                load_study(write_sweep(folder, epochs, ["mjson", "tsv"])),
                folder / str(epochs),
            )
            for seed, job in enumerate(
                start_study(suite, Path(data), out, store, False, True).to_do
            ):
                pretend(job, store, seed)
            found = in_new_process(measure_report, out)
            seconds.append(found.seconds)
            tables = len([*out.glob("tables/*.csv")])
            print(
                f"reporting {found.value} cells: {found.seconds:.0f} s, {tables} tables", flush=True
            )
    print(f"{seconds[1] / seconds[0]:.1f} times the time")


if __name__ == "__main__":
    main(sys.argv[1])
