"""False positives and power of the documents-only and overall methods, on simulated runs.

python benchmarks/seeds.py [SEED]
"""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spanref.analysis import Comparison
from spanref.analysis.inference.statistics import compare_over_tasks, verdict

DOCUMENTS, SPANS_A_DOCUMENT, F1 = 250, 10, 0.7
DEVIATIONS = (0, 0.005, 0.01, 0.02, 0.04)
GAIN, MARGIN, LEVEL = 0.05, 0.02, 0.05
NULL_TRIALS, GAIN_TRIALS = 2000, 250
# Fewer draws than the defaults leave time for more trials. 199 keeps a level of exactly 5%.
DRAWS = {"resamples": 200, "randomisations": 199}
# How much documents differ: for both systems alike, and for each system.
DOCUMENT_DEVIATION, SYSTEM_DEVIATION = 0.08, 0.05
# The share of outcomes that a run draws anew. In the rest, a system's runs agree.
REDRAWN = 0.3
# Between the effects of one seed on the two sides, where runs are paired.
CORRELATION = 0.5


class Design(NamedTuple):
    """With `b_varies` off, b is a system with no seed, such as a gazetteer.

    The documents are divided among the `tasks`, and a seed shifts F1 alike on all of them.
    """

    name: str
    runs_a: int
    runs_b: int
    paired: bool = False
    b_varies: bool = True
    tasks: int = 1


DESIGNS = [
    *(Design(f"{runs} a side", runs, runs) for runs in (2, 3, 5)),
    *(Design(f"{runs} pairs", runs, runs, paired=True) for runs in (2, 3, 5)),
    Design("3 against 5", 3, 5),
    Design("3 against 1 with no seed", 3, 1, b_varies=False),
]
POOLED_DESIGNS = [
    Design(f"3 {name}, {tasks} tasks", 3, 3, paired=paired, tasks=tasks)
    for name, paired in (("a side", False), ("pairs", True))
    for tasks in (2, 5)
]


def system_counts(
    rng: np.random.Generator, gold: NDArray, ease: NDArray, shifts: NDArray
) -> NDArray:
    """A run for each shift. It misses and invents spans at one rate, so F1 is one minus that."""
    ease = ease + rng.normal(0, SYSTEM_DEVIATION, len(gold))
    document = np.repeat(np.arange(len(gold)), gold)
    shape = len(shifts), 2, len(document)
    shared, fresh = rng.random(shape[1:], np.float32), rng.random(shape, np.float32)
    luck = np.where(fresh < REDRAWN, fresh / REDRAWN, shared)
    errors = luck > ease[document] + shifts[:, None, None]
    fn, fp = np.add.reduceat(errors, np.cumsum(gold) - gold, axis=2, dtype=int).swapaxes(0, 1)
    return np.stack([gold - fn, fp, fn], axis=-1)


def trial(
    rng: np.random.Generator, design: Design, deviation: float, gain: float, documents: int
) -> Comparison:
    gold = 1 + rng.negative_binomial(3, 3 / (SPANS_A_DOCUMENT + 2), documents)
    ease = rng.normal(F1, DOCUMENT_DEVIATION, documents)
    shifts_a = rng.normal(0, deviation, design.runs_a)
    shifts_b = rng.normal(0, deviation if design.b_varies else 0, design.runs_b)
    if design.paired:
        shifts_b = CORRELATION * shifts_a + (1 - CORRELATION**2) ** 0.5 * shifts_b
    a = system_counts(rng, gold, ease + gain / 2, shifts_a)
    b = system_counts(rng, gold, ease - gain / 2, shifts_b)
    tasks = [*zip(*(np.array_split(side, design.tasks, axis=1) for side in (a, b)), strict=True)]
    seed = int(rng.integers(2**32))
    return compare_over_tasks(tasks, seed=seed, same_seeds=design.paired, **DRAWS)


def share(outcomes: Sequence[bool], digits: int = 1) -> str:
    return f"{100 * np.mean(outcomes):.{digits}f}"


def rejections(found: Sequence[Comparison], digits: int) -> str:
    """Where the paper's test cannot be done, its interval stands in."""
    plain = [
        not c.ci_low <= 0 <= c.ci_high if c.p_value is None else c.p_value <= LEVEL for c in found
    ]
    overall = [c.overall_p_value <= LEVEL for c in found]
    return f"{share(plain, digits)} / **{share(overall, digits)}**"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_rejections(
    rng: np.random.Generator, designs: Sequence[Design], gain: float, trials: int, digits: int
) -> None:
    print(f"\n% with p ≤ {LEVEL}, documents only / overall: a gain of {gain}, {trials} trials\n")
    print_row("Runs", *DEVIATIONS)
    print_row("---", *["---:"] * len(DEVIATIONS))
    for design in designs:
        cells = []
        for deviation in DEVIATIONS:
            found = [trial(rng, design, deviation, gain, DOCUMENTS) for _ in range(trials)]
            cells.append(rejections(found, digits))
        print_row(design.name, *cells)


def print_few_documents(rng: np.random.Generator) -> None:
    """A true difference on the margin is where a wrong `different` is likeliest."""
    sizes, design = (1, 2, 3, 5, 8, 10, 20, 50), Design("1 a side", 1, 1)
    print(f"\n% `different`, were it never withheld: a gain of {MARGIN}, {NULL_TRIALS} trials\n")
    print_row("Documents", *sizes)
    print_row("---", *["---:"] * len(sizes))
    cells = []
    for documents in sizes:
        found = [trial(rng, design, 0, MARGIN, documents) for _ in range(NULL_TRIALS)]
        cells.append(share([verdict(c.ci_low, c.ci_high, MARGIN) == "different" for c in found]))
    print_row(design.name, *cells)


def main(seed: str = "2026") -> None:
    for_null, for_gain, for_few, for_pooled = np.random.default_rng(int(seed)).spawn(4)
    print_rejections(for_null, DESIGNS, 0, NULL_TRIALS, digits=1)
    print_rejections(for_pooled, POOLED_DESIGNS, 0, NULL_TRIALS, digits=1)
    print_rejections(for_gain, DESIGNS, GAIN, GAIN_TRIALS, digits=0)
    print_few_documents(for_few)
    for rate, trials in ((LEVEL, NULL_TRIALS), (0.8, GAIN_TRIALS)):
        error = 100 * (rate * (1 - rate) / trials) ** 0.5
        print(f"\nMonte Carlo standard error at {rate:.0%} of {trials} trials: {error:.1f} points")


if __name__ == "__main__":
    main(*sys.argv[1:])
