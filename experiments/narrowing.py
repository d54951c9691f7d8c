"""Changes to a study from outside its file, so that one file serves a cluster and a laptop."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..analysis.conditions import AXES, INAPPLICABLE
from ..corpora.errors import SpanrefError, unknown
from .analyses import Analyses
from .files import Content, located, merged
from .jobs import RunJob, conditions_of, runs_of
from .regimes import canonical_regime
from .schema import Study
from .sections import as_list
from .suite import Suite, with_parts

_SEEDS = {"seed": "seeds", "example_seed": "example_seeds"}
_GENERATIVE_AXES = {"prompt", "regime", "format", "grounder", "constraint"}


@dataclass(frozen=True)
class Narrowing:
    """`models` replace the study's, `changes` set dotted keys, and `only` keeps values of axes."""

    models: Sequence[str] = ()
    only: Mapping[str, Any] = field(default_factory=dict)
    changes: Mapping[str, Any] = field(default_factory=dict)

    def described(self) -> tuple[str, ...]:
        return (
            *(f"model {model}" for model in as_list(self.models)),
            *(f"only {axis} {', '.join(values)}" for axis, values in self._wanted().items()),
            *(
                f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}".replace('"', "")
                for key, value in self.changes.items()
            ),
        )

    def replaced(self, content: Content, unchanged: Suite) -> Content:
        changes = dict(self.changes)
        if self.models:
            models = [model for part in unchanged.parts for model in part.models]
            known = {name: m.model_dump() for m in models for name in (m.path, m.name)}
            changes["models"] = [known.get(name, name) for name in map(str, as_list(self.models))]
        for dotted, value in changes.items():
            keys = [located(key, f"--set {dotted}", Path()) for key in dotted.split(".")]
            for key in reversed(keys):
                value = _under(key, value)
            if keys[0] in Analyses.model_fields:
                content = merged(content, value)
            else:
                # A task or prompt that only some parts have must not appear in the others.
                held = keys[0] in ("tasks", "prompts") and any(
                    _has(grid, keys[:2]) for grid in _grids(content)
                )
                content = _in_each_grid(content, value, keys[:2] if held else ())
        return content

    def narrowed(self, suite: Suite) -> Suite:
        wanted = self._wanted()
        for axis, values in wanted.items():
            if axis not in (*AXES, *_SEEDS):
                raise SpanrefError(f"--only: {unknown('axis', axis, (*AXES, *_SEEDS))}")
            known = {value for part in suite.parts for value in _values(part, axis)}
            if strangers := [value for value in values if value not in known]:
                raise SpanrefError(unknown(f"{axis} in this study", strangers[0], known))
        parts = [
            narrow
            for part in suite.parts
            if part.name in wanted.get("study", [part.name])
            and conditions_of(narrow := _narrowed(part, wanted))
        ]
        if not parts:
            raise SpanrefError(f"no run is left with {'; '.join(self.described())}")
        return with_parts(suite, parts)

    def _wanted(self) -> dict[str, list[str]]:
        return {
            axis: [
                canonical_regime(v) if axis == "regime" else v for v in map(str, as_list(values))
            ]
            for axis, values in self.only.items()
        }


def _under(key: str, value: Any) -> Any:
    return {key: value}


def _grids(content: Content) -> Iterator[Content]:
    if "parts" not in content:
        yield content
    for part in content.get("parts", ()):
        yield from _grids(part)


def _has(content: Any, keys: Sequence[str]) -> bool:
    return not keys or (
        isinstance(content, dict) and keys[0] in content and _has(content[keys[0]], keys[1:])
    )


def _in_each_grid(content: Content, change: Content, needed: Sequence[str]) -> Content:
    if "parts" in content:
        return content | {"parts": [_in_each_grid(p, change, needed) for p in content["parts"]]}
    if "formats" in change:
        own = content.get("grounders", {})
        content = content | {
            "grounders": {f: own[f] for f in own if f in as_list(change["formats"])}
        }
    if "prompts" in change:
        content = {"prompts": {"default": {}}} | content
    return merged(content, change) if _has(content, needed) else content


def _values(part: Study, axis: str) -> set[str]:
    if axis in _SEEDS:
        imported = (getattr(run, axis) for run in runs_of(part) if run.imported)
        return {str(seed) for seed in (*getattr(part, _SEEDS[axis]), *imported) if seed is not None}
    return {getattr(condition, axis) for condition in conditions_of(part)} - {INAPPLICABLE}


def _axes_of(run: RunJob) -> dict[str, Any]:
    axes = run.condition("")._asdict() | {axis: getattr(run, axis) for axis in _SEEDS}
    return {axis: value for axis, value in axes.items() if value not in ("", None)}


def _narrowed(part: Study, wanted: Mapping[str, list[str]]) -> Study:
    def kept(axis: str, values: Any) -> list[Any]:
        return [value for value in values if axis not in wanted or str(value) in wanted[axis]]

    grounders = {
        fmt: own
        for fmt in kept("format", part.formats)
        if (own := kept("grounder", part.grounders_of(fmt)))
    }
    with_taggers = not wanted.keys() & _GENERATIVE_AXES
    return part.model_copy(
        update={
            "tasks": {name: part.tasks[name] for name in kept("task", part.tasks)},
            "models": [model for model in part.models if kept("system", [model.name])],
            "baselines": [b for b in part.baselines if with_taggers and kept("system", [b.name])],
            "training_sizes": kept("training_size", part.training_sizes),
            "prompts": {name: part.prompts[name] for name in kept("prompt", part.prompts)},
            "formats": list(grounders),
            "grounders": grounders,
            "regimes": kept("regime", part.regimes),
            "splits": kept("split", part.splits),
            "constraints": kept("constraint", part.constraints),
            "imported": [
                run.imported
                for run in runs_of(part)
                if run.imported
                and run.setting.format in grounders
                and all(kept(axis, [value]) for axis, value in _axes_of(run).items())
            ],
            **{key: kept(axis, getattr(part, key)) for axis, key in _SEEDS.items()},
        }
    )
