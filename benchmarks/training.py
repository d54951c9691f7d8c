"""QLoRA against trl's stock SFTTrainer, and in bfloat16 against float32.

python benchmarks/training.py DATA [reports] [windows] [bfloat16]

Both sides have the same model, tokens and effective batch. Their steps are timed, without loading.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from workload import in_new_process, laptop_jobs, timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))

SEED, SPEED_TARGET = 13, 1.5


class Side(NamedTuple):
    """`auto` is the device's precision."""

    trainer: str
    precision: str = "auto"


class Case(NamedTuple):
    format: str
    changes: dict[str, Any]
    examples: int
    ours: Side = Side("spanref")
    baseline: Side = Side("stock trl")
    loss_tolerance: float = 0.001


class Result(NamedTuple):
    losses: list[float]
    speed: float
    gigabytes: float


CASES = {
    "reports": Case("tsv", {"tasks": {"distemist": {"window": None}}}, 8),
    "windows": Case("ixml", {}, 24),
    "bfloat16": Case("ixml", {}, 40, Side("spanref", "bfloat16"), Side("spanref", "float32"), 0.02),
}


def measure(data: str, case: Case, side: Side) -> Result:
    job, _ = laptop_jobs(
        data, {"format": case.format}, case.changes | {"precision": side.precision}
    )
    from spanref.harness.training.trainer import train_adapter
    from support.stock_trainer import train_stock

    examples, settings = job.examples()[: case.examples], job.study.training
    given = job.chat, examples, settings, job.precision, SEED
    with tempfile.TemporaryDirectory() as folder:
        if side.trainer == "spanref":
            measured, _, gigabytes = timed(train_adapter, *given, Path(folder), lambda *_: None)
        else:
            measured, _, gigabytes = timed(train_stock, *given)
    tokens = settings.epochs * sum(example.length for example in examples)
    result = Result(measured["losses"], tokens / measured["step_seconds"], gigabytes)
    print(
        f"  {side.trainer}, {job.precision}: {result.speed:.0f} tokens a second, "
        f"{gigabytes:.2f} GB, loss {result.losses[0]:.4f} to {result.losses[-1]:.4f}",
        flush=True,
    )
    return result


def has_native_bfloat16() -> bool:
    import torch

    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def compare(data: str, case: Case) -> None:
    ours, baseline = (in_new_process(measure, data, case, s) for s in (case.ours, case.baseline))
    speed, loss = ours.speed / baseline.speed, abs(ours.losses[-1] / baseline.losses[-1] - 1)
    print(
        f"  {speed:.2f} times the speed (target {SPEED_TARGET}) in "
        f"{ours.gigabytes / baseline.gigabytes:.2f} times the memory; the last losses differ by "
        f"{loss:.3%} (target {case.loss_tolerance:.1%})"
    )


def main(data: str, *names: str) -> None:
    if unknown := set(names) - CASES.keys():
        sys.exit(f"no case is called {min(unknown)}. Choose from: {', '.join(CASES)}")
    for name in names or CASES:
        print(f"{name}:", flush=True)
        if name == "bfloat16" and not in_new_process(has_native_bfloat16):
            print("  skipped: this CPU has no AVX-512 bf16, so it would only emulate bfloat16")
        else:
            compare(data, CASES[name])


if __name__ == "__main__":
    main(*sys.argv[1:])
