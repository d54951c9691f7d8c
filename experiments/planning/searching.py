"""Refusing a `search` that would change nothing, or that `--only` would change in silence."""

from collections.abc import Mapping, Sequence
from math import prod

from ...corpora.errors import SpanrefError, listing
from ..design.axes import SEEDS
from ..design.factors import DEVELOPMENT, of_training
from ..settings.search import Search
from .grid import Grid


def check_search(grid: Grid) -> None:
    if (search := grid.study.search) != Search() and not grid.study.select:
        raise SpanrefError("`search` needs `select`, which names the factors to choose")
    if search.seeds:
        _check_seeds(grid, search.seeds)
    if search.halving:
        _check_halving(grid, search.halving[0].keep)


def _check_seeds(grid: Grid, wanted: int) -> None:
    used = [kind for kind in SEEDS if any(getattr(run, kind) is not None for run in grid.runs)]
    most = max((len(getattr(grid.study, SEEDS[kind])) for kind in used), default=1)
    if wanted > most:
        raise SpanrefError(f"search.seeds is {wanted}, and the study has only {most}")
    if wanted < most and not any(run.options for run in grid.runs):
        raise SpanrefError(
            f"search.seeds: only the {DEVELOPMENT} split is scored, so no winner would be run "
            "under the other seeds. Add a split, or list fewer seeds."
        )


def _check_halving(grid: Grid, keep: int) -> None:
    if not any(run.adapter and run.adapter.stops for run in grid.runs):
        raise SpanrefError(
            "search.halving stops the training of adapters, and no selected factor changes one"
        )
    tuned = of_training({factor.name: "" for factor in grid.factors if factor.tuned})
    if keep >= (count := prod(len(f.values) for f in grid.factors if f.name in tuned)):
        raise SpanrefError(
            f"search.halving would stop nothing: it keeps {keep} settings, and a search has {count}"
        )


def check_search_is_kept(grid: Grid, wanted: Mapping[str, Sequence[str]]) -> None:
    """Without a seed of the search, `--only` would leave a winner with nothing to choose it."""
    for kind in wanted.keys() & SEEDS.keys() if grid.study.search.seeds else ():
        seeds = [*map(str, grid.search_seeds[kind])]
        if not {*seeds} <= {*wanted[kind]}:
            raise SpanrefError(
                f"the search is on {kind} {listing(seeds)}, so keep that too: "
                f"{kind}={','.join(dict.fromkeys([*seeds, *wanted[kind]]))}"
            )
