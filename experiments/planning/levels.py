"""The keys `sweep`, `ablate` and `select`, checked: what each factor sets, and in which runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import combinations, product
from math import prod
from typing import Any

from pydantic import BaseModel

from ...corpora.errors import SpanrefError, prefixed, unknown
from ...formats import get_format
from ...formats.parameters import defaults_of
from ..design.axes import AXES, INAPPLICABLE, OWN, SEEDS
from ..design.factors import BASE, THRESHOLD, Factor, factor_name, factor_value, is_factor
from ..design.grouping import grouped
from ..design.regimes import shots
from ..settings.baselines import Baseline
from ..settings.files import Content
from ..settings.imports import Imported
from ..settings.schema import Study
from ..settings.sections import as_list
from .changes import NAMED_LISTS, leaves, overlap
from .ranges import values_beyond
from .runs import PlannedRun

Path = tuple[str, ...]
# Dotted keys and their values, as `--set` takes them.
Changes = Mapping[str, Any]

MOST_CELLS = 10_000
_BY_NAME = ("tasks", "prompts", *NAMED_LISTS)
_SWEPT = ("training", "generation", "precision", THRESHOLD, "format_parameters", *_BY_NAME)
_LISTING_AXES = {
    "grounders",
    "tested_on",
    *SEEDS.values(),
    *(k for axis in AXES.values() for k in axis.keys),
}
# These say what is compared, so all cells must agree on them.
_FIXED = (
    *(("tasks", "*", key) for key in ("protocol", "restricted", "external")),
    *((section, "*", key) for section in NAMED_LISTS for key in ("name", "kind")),
)


@dataclass(frozen=True)
class Levels:
    """A factor, the changes behind each of its values, and the paths that they reach."""

    factor: Factor
    changes: dict[str, Changes]
    paths: frozenset[Path]

    def applies_to(self, run: PlannedRun) -> bool:
        return any(_reaches(path, run) for path in self.paths)

    def touches(self, path: Sequence[str]) -> bool:
        return any(overlap(path, mine) for mine in self.paths)


def read_factors(
    content: Content, study: Study, changed: Callable[[Changes], Study]
) -> tuple[Levels, ...]:
    """`changed` gives the study under some changes."""
    _check_size(content, study)
    tuned, known, found = [*map(factor_name, study.select)], _all_settings(study), []
    for kind in ("sweep", "ablate"):
        for key, written in content.get(kind, {}).items():
            place = f"{getattr(key, 'place', study.name)}: {kind}: {key}"
            with prefixed(place):
                changes = _changes_by_value(key, written)
                paths = {p for c in changes.values() for item in c.items() for p in leaves(*item)}
                _check_paths(key, sorted(paths), known)
            cells = {value: changed(change) for value, change in changes.items()}
            with prefixed(place):
                own = _own_value(changed({}), cells)
            if kind == "ablate" and own is None:
                own = _name_of_own(study, key, changes)
                changes = {own: {}, **changes}
            name = factor_name(key)
            described = {"values": tuple(changes), "own": own, "tuned": name in tuned}
            if name in tuned:
                described |= values_beyond(key, changes, changed)
            factor = Factor(study=study.name, name=name, kind=kind, **described)
            found.append(Levels(factor, changes, frozenset(paths)))
    with prefixed(getattr(content["name"], "place", study.name)):
        _check_together(found, tuned)
    return tuple(found)


def _check_size(content: Content, study: Study) -> None:
    swept, ablated = (
        [len(v if isinstance(v, dict) else as_list(v)) for v in content.get(kind, {}).values()]
        for kind in ("sweep", "ablate")
    )
    if (cells := prod(swept) * (1 + sum(ablated))) > MOST_CELLS:
        raise SpanrefError(
            f"{getattr(content['name'], 'place', study.name)}: its `sweep` and `ablate` make "
            f"{cells:,} cells, and the limit is {MOST_CELLS:,}. Try fewer values, or move some "
            "factors from `sweep` to `ablate`."
        )


def _changes_by_value(key: str, written: Any) -> dict[str, Changes]:
    """A mapping gives each value the other settings that move with it."""
    pairs = written.items() if isinstance(written, dict) else [(v, {}) for v in as_list(written)]
    changes: dict[str, Changes] = {}
    for value, others in pairs:
        if not isinstance(others or {}, dict):
            raise SpanrefError(
                "expected a list of values, or each value with the settings that move with it, as "
                "in {16: {training.alpha: 32}}"
            )
        if (name := factor_value(value)) in changes:
            raise SpanrefError(f"{name} is listed twice")
        changes[name] = {key: value, **(others or {})}
    if not changes:
        raise SpanrefError("it has no value")
    return changes


def _all_settings(study: Study) -> dict[Path, Any]:
    settings = _settings_of(study)
    del settings["format_parameters",]
    for name in study.formats:
        values = defaults_of(get_format(name)) | study.format_parameters.get(name, {})
        settings |= {("format_parameters", name, key): value for key, value in values.items()}
    return settings


def _settings_of(value: Any, path: Path = ()) -> dict[Path, Any]:
    """Every setting of a study by its path, as far down as the keys are known."""
    if isinstance(value, BaseModel):
        inner = dict(value)
    elif ".".join(path) in _BY_NAME:
        inner = value if isinstance(value, dict) else {entry.name: entry for entry in value}
    else:
        return {path: value}
    return {
        p: v for key, item in inner.items() for p, v in _settings_of(item, (*path, key)).items()
    }


def _check_paths(key: str, paths: Sequence[Path], known: Mapping[Path, Any]) -> None:
    for path in paths:
        dotted, section = ".".join(path), path[0]
        if section in _LISTING_AXES and (section not in _BY_NAME or len(path) < 3):
            raise SpanrefError(f"this is an axis already: list its values under `{section}`")
        if not any(overlap(path, setting) for setting in known):
            raise SpanrefError(f"unknown setting {dotted!r}.{_nearest(dotted, known)}")
        if section not in _SWEPT:
            raise SpanrefError(f"`{section}` changes no run, so it cannot be a factor")
        if any(overlap(path, fixed) for fixed in _FIXED):
            raise SpanrefError(f"all cells must have the same `{dotted}`. Use `parts` to vary it.")
    if not is_factor(factor_name(key)):
        raise SpanrefError("name the setting itself, with dots")


def _nearest(dotted: str, known: Mapping[Path, Any]) -> str:
    settings = [".".join(path) for path in known if path[0] in _SWEPT]
    ending_so = [setting for setting in settings if setting.endswith(f".{dotted}")]
    near = ending_so or get_close_matches(dotted, settings, n=1, cutoff=0.5)
    return f" Did you mean {near[0]!r}?" if near else ""


def _own_value(study: Study, cells: Mapping[str, Study]) -> str | None:
    # Unlike equality, a dump sees the order of labels, which is their order in the prompt.
    by_settings = grouped((repr(cell.model_dump()), value) for value, cell in cells.items())
    if same := [values for values in by_settings.values() if len(values) > 1]:
        raise SpanrefError(f"{same[0][0]} and {same[0][1]} are the same setting")
    return by_settings.get(repr(study.model_dump()), [None])[0]


def _name_of_own(study: Study, key: str, taken: Mapping[str, Changes]) -> str:
    settings = _all_settings(study).items()
    found = [(path, value) for path, value in settings if overlap(key.split("."), path)]
    names = {factor_value(value) for _, value in found}
    single = all(
        len(path) == key.count(".") + 1 and not isinstance(value, dict) for path, value in found
    )
    return names.pop() if single and len(names) == 1 and not names & taken.keys() else BASE


def _check_together(factors: Sequence[Levels], tuned: Sequence[str]) -> None:
    for a, b in combinations(factors, 2):
        one_at_a_time = a.factor.kind == b.factor.kind == "ablate"
        if not one_at_a_time and any(overlap(*pair) for pair in product(a.paths, b.paths)):
            raise SpanrefError(f"the factors {a.factor.name} and {b.factor.name} set the same key")
    swept = [levels.factor.name for levels in factors if levels.factor.kind == "sweep"]
    for name in (name for name in tuned if name not in swept):
        if not swept or name in (levels.factor.name for levels in factors):
            raise SpanrefError(f"select: put {name} under `sweep`, which lists the values to try")
        raise SpanrefError(f"select: {unknown('factor', name, swept)}")


def _reaches(path: Path, run: PlannedRun) -> bool:
    """Whether a setting can change a run. True when unsure; at worst a table gains a row."""
    if isinstance(run.source, Imported):
        return False
    return any(overlap(path, used) for used in _used_by(run)) and not any(
        len(path) >= len(unused) and overlap(path, unused) for unused in _unused_by(run, path)
    )


def _used_by(run: PlannedRun) -> Iterator[Path]:
    at = run.at
    yield (THRESHOLD,)
    # All the runs of one adapter must have the same factors, whichever task each is on.
    yield "tasks", at.task if at.trained_on in (OWN, INAPPLICABLE) else "*"
    if isinstance(run.source, Baseline):
        yield "baselines", at.system
        return
    yield from (("models", at.system), ("generation",))
    if not getattr(run.source, "taught", None):
        yield from (("prompts", at.prompt), ("format_parameters", at.format))
    if not getattr(run.source, "server", None):
        yield ("precision",)
    if run.adapter:
        yield ("training",)


def _unused_by(run: PlannedRun, path: Path) -> Iterator[Path]:
    if isinstance(run.source, Baseline):
        yield "tasks", "*", "window"
        return
    if not shots(run.at.regime):
        yield "prompts", "*", "examples"
    if run.at.regime == "zero-shot":
        yield "tasks", "*", "max_documents", "train"
    if not overlap(path, ("prompts", "*", "instructions", run.at.format)):
        yield "prompts", "*", "instructions"
