"""Changes to a study from outside its file, so that one file serves a cluster and a laptop."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..analysis.axes import AXES, INAPPLICABLE, SEEDS, axes_in
from ..corpora.errors import SpanrefError, unknown
from .analyses import Analyses
from .files import Content, located, merged
from .jobs import conditions_of, imported_run
from .models import Imported
from .regimes import canonical_regime
from .schema import Study
from .sections import as_list
from .suite import Suite, with_parts
from .task_settings import SHORT_FORMS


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
            keys: list[str] = [located(key, f"--set {dotted}", Path()) for key in dotted.split(".")]
            if keys[0] == "tasks" and len(keys) > 3:
                content = _spelled_out(content, keys[2])
            for key in reversed(keys):
                value = {key: value}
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
            if axis not in (*AXES, *SEEDS):
                raise SpanrefError(f"--only: {unknown('axis', axis, (*AXES, *SEEDS))}")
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


def _spelled_out(content: Content, key: str) -> Content:
    """With each task's `key` as a mapping, so that setting one entry of it keeps the others."""
    if "parts" in content:
        return content | {"parts": [_spelled_out(part, key) for part in content["parts"]]}
    tasks = {name: dict(task) for name, task in content["tasks"].items()}
    for task in tasks.values():
        if key in SHORT_FORMS and task.get(key) is not None:
            task[key] = SHORT_FORMS[key](task[key])
    return content | {"tasks": tasks}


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
        by_format = content.get("grounders", {})
        content = content | {
            "grounders": {f: by_format[f] for f in by_format if f in as_list(change["formats"])}
        }
    if "prompts" in change:
        content = {"prompts": {"default": {}}} | content
    return merged(content, change) if _has(content, needed) else content


def _values(part: Study, axis: str) -> set[str]:
    if axis in SEEDS:
        imported = (getattr(imported_run(part, run), axis) for run in part.placed_imports())
        return {str(seed) for seed in (*getattr(part, SEEDS[axis]), *imported) if seed is not None}
    return {condition[axis] for condition in conditions_of(part)} - {INAPPLICABLE}


def _narrowed(part: Study, wanted: Mapping[str, list[str]]) -> Study:
    def is_wanted(axis: str, value: Any) -> bool:
        """A model or a baseline goes by its name."""
        return axis not in wanted or str(getattr(value, "name", value)) in wanted[axis]

    def kept(axis: str, values: Any) -> Any:
        if isinstance(values, dict):
            return {name: value for name, value in values.items() if is_wanted(axis, name)}
        return [value for value in values if is_wanted(axis, value)]

    def keeps_import(source: Imported) -> bool:
        run = imported_run(part, source)
        place = {**run.at, **{axis: getattr(run, axis) for axis in SEEDS}}
        return source.format in grounders and all(
            is_wanted(axis, value)
            for axis, value in place.items()
            if axis != "grounder" and value is not None
        )

    axis_of = {key: axis.name for axis in AXES.values() for key in axis.keys}
    axis_of |= {key: axis for axis, key in SEEDS.items()}
    changes = {key: kept(axis, getattr(part, key)) for key, axis in axis_of.items()}
    grounders = {
        fmt: names
        for fmt in changes["formats"]
        if (names := kept("grounder", part.grounders_of(fmt)))
    }
    changes |= {"formats": list(grounders), "grounders": grounders}
    changes["imported"] = [source for source in part.placed_imports() if keeps_import(source)]
    if wanted.keys() & set(axes_in("prompting", "decoding")):
        changes["baselines"] = []  # They lack these axes.
    return part.model_copy(update=changes)
