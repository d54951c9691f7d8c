"""The adapters' losses, as small drawings for the page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...corpora.errors import listing
from ...experiments.design.axes import AXES
from ...experiments.design.conditions import varying
from ...experiments.design.factors import is_factor, short_name
from ..data.loss_curve import LossCurve

_MOST_POINTS = 80
# A loss that is learned by heart nears zero, which would stretch the scale without end.
_LOWEST = 1e-4


class Drawing(NamedTuple):
    """Points are in per cent of the width and the height, from the top left."""

    name: str
    fault: str | None
    steps: int
    training: list[tuple[float, float]]
    development: list[tuple[float, float]]
    kept: float | None


class Drawings(NamedTuple):
    """All the loss curves.

    They share one logarithmic scale, whose `ticks` are heights by their labels.
    """

    each: list[Drawing]
    ticks: dict[str, float]


def drawings(curves: Sequence[LossCurve]) -> Drawings:
    def losses(chosen: Sequence[LossCurve]) -> list[float]:
        return [loss for c in chosen for loss in (*c.training, *c.development.values())]

    # One that diverged leaves the top, and does not flatten the others.
    usual = losses([curve for curve in curves if not curve.fault]) or losses(curves) or [1.0]
    low, high = np.log10([max(min(usual), _LOWEST) / 1.5, 3 * max(*usual, _LOWEST)])

    def heights(values: Sequence[float]) -> list[float]:
        share = (high - np.log10(np.maximum(values, _LOWEST))) / (high - low)
        return np.round(100 * share.clip(0, 1), 1).tolist()

    def points(
        steps: Sequence[float], values: Sequence[float], of: int
    ) -> list[tuple[float, float]]:
        return [*zip((round(100 * step / of, 1) for step in steps), heights(values), strict=True)]

    each = []
    for curve, name in zip(curves, curve_names(curves), strict=True):
        steps = max(len(curve.training), *curve.development, 1)
        stretches = np.array_split(np.arange(len(curve.training)), min(steps, _MOST_POINTS))
        stretches = [stretch for stretch in stretches if len(stretch)]
        means = [float(np.take(curve.training, stretch).mean()) for stretch in stretches]
        training = points([float(stretch.mean()) + 1 for stretch in stretches], means, steps)
        development = points(list(curve.development), list(curve.development.values()), steps)
        kept = curve.kept_step and round(100 * curve.kept_step / steps, 1)
        each.append(Drawing(name, curve.fault, steps, training, development, kept))
    ticks = [10.0**power for power in range(int(np.ceil(low)), int(np.floor(high)) + 1)]
    return Drawings(each, dict(zip((f"{tick:g}" for tick in ticks), heights(ticks), strict=True)))


def curve_names(curves: Sequence[LossCurve]) -> list[str]:
    shown = {"format", *varying([curve.at for curve in curves])}
    several_seeds = len({curve.seed for curve in curves}) > 1

    def name(curve: LossCurve) -> str:
        words = [
            f"{short_name(axis)} {value}" if is_factor(axis) else AXES[axis].worded(value)
            for axis, value in curve.at.items()
            if axis in shown
        ]
        return " · ".join([*words, f"seed {curve.seed}"] if several_seeds else words)

    return [*map(name, curves)]


def loss_warnings(curves: Sequence[LossCurve]) -> list[str]:
    named = zip(curves, curve_names(curves), strict=True)
    if not (diverged := [name for curve, name in named if curve.fault]):
        return []
    return [f"Training diverged for {len(diverged)} of {len(curves)}: {listing(diverged, 4)}."]
