"""QLoRA against trl's SFTTrainer at the best of its settings, and against plain matrix products.

python benchmarks/training.py DATA [reports] [windows]

All have the same model, tokens and effective batch. Their steps are timed, without loading.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from workload import in_new_process, jobs_of, timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))

STUDY, SEED = "laptop", 13
TRL_SETTINGS = {
    "padded batches, recomputed": {"padded": True, "recompute": True},
    "one example a pass, recomputed": {"padded": False, "recompute": True},
    "one example a pass": {"padded": False, "recompute": False},
}


class Case(NamedTuple):
    format: str
    changes: dict[str, Any]
    examples: int


class Result(NamedTuple):
    last_loss: float
    speed: float
    gigabytes: float
    operations_a_second: float


CASES = {"reports": Case("tsv", {"tasks.*.window": None}, 8), "windows": Case("ixml", {}, 24)}


def adapter_job(data: str, case: Case) -> Any:
    return jobs_of(STUDY, data, {"format": case.format}, case.changes)[0]


def measure(data: str, case: Case, trl_setting: str | None) -> Result:
    job = adapter_job(data, case)
    from spanref.harness.training.trainer import train_adapter
    from support.stock_trainer import train_stock

    examples, settings = job.examples()[: case.examples], job.study.training
    given = job.chat, examples, settings, job.precision, SEED
    with tempfile.TemporaryDirectory() as folder:
        if trl_setting:
            measured, _, gigabytes = timed(lambda: train_stock(*given, **TRL_SETTINGS[trl_setting]))
        else:
            measured, _, gigabytes = timed(train_adapter, *given, Path(folder), lambda *_: None)
    seconds = sum(measured["step_seconds"]) / settings.epochs
    speed = sum(example.length for example in examples) / seconds
    result = Result(measured["losses"][-1], speed, gigabytes, operations(job, examples) / seconds)
    print(
        f"  {f'trl, {trl_setting}' if trl_setting else 'spanref'}: {speed:.0f} tokens a second, "
        f"{gigabytes:.2f} GB, last loss {result.last_loss:.4f}",
        flush=True,
    )
    return result


def operations(job: Any, examples: list[Any]) -> int:
    """Four for each frozen weight and token. It leaves out attention and the adapter itself."""
    from spanref.harness.models.layers import linear_layers

    body, whole = (
        sum(own.inputs * own.outputs for own in linear_layers(job.chat.files, with_output=output))
        for output in (False, True)
    )
    return 4 * sum(body * own.length + (whole - body) * len(own.target) for own in examples)


def product_rate(data: str, case: Case) -> float:
    """Operations a second for 1,024 tokens through the model's widest layer, at best."""
    job = adapter_job(data, case)
    import torch
    from spanref.harness.models.hardware import device
    from spanref.harness.models.layers import linear_layers

    _, inputs, outputs = max(linear_layers(job.chat.files), key=lambda own: own.outputs)
    like = {"dtype": getattr(torch, job.precision), "device": device()}
    tokens, weights = torch.randn(1024, inputs, **like), torch.randn(outputs, inputs, **like)

    def twenty() -> float:
        for _ in range(20):
            product = tokens @ weights.T
        return product[0, 0].item()  # It waits for a GPU.

    return 20 * 2 * 1024 * inputs * outputs / min(timed(twenty).seconds for _ in range(10))


def compare(data: str, case: Case) -> None:
    ours = in_new_process(measure, data, case, None)
    theirs = {name: in_new_process(measure, data, case, name) for name in TRL_SETTINGS}
    for name, own in theirs.items():
        print(
            f"  against {name}: {ours.speed / own.speed:.2f} times the speed, in "
            f"{ours.gigabytes / own.gigabytes:.2f} times the memory; the last losses differ by "
            f"{abs(ours.last_loss / own.last_loss - 1):.3%}"
        )
    limit = in_new_process(product_rate, data, case)
    print(f"  {ours.operations_a_second / limit:.0%} of {limit / 1e9:.0f} GFLOPS in plain products")


def main(data: str, *names: str) -> None:
    if unknown := set(names) - CASES.keys():
        sys.exit(f"no case is called {min(unknown)}. Choose from: {', '.join(CASES)}")
    for name in names or CASES:
        print(f"{name}:", flush=True)
        compare(data, CASES[name])


if __name__ == "__main__":
    main(*sys.argv[1:])
