"""A publication's figures, set beside a study's own in columns of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from ...experiments.design.axes import DEFAULTS, FINE_TUNED
from ...experiments.design.conditions import Axes
from ...experiments.design.factors import is_factor
from ...formats.grammar import UNCONSTRAINED
from ..data.description import Part, SplitFact
from .table import NOTHING, Cell, Table

PUBLICATIONS = {p.stem: p for p in (Path(__file__).parent / "publications").glob("*.yaml")}


@dataclass(frozen=True)
class Publication:
    """A paper's figures. `parts` are the descriptions of the study's parts, by name."""

    content: dict[str, Any]
    parts: dict[str, Part]

    @classmethod
    def load(cls, name: str, parts: dict[str, Part]) -> "Publication":
        # As text, so that each figure keeps the digits that were printed.
        return cls(yaml.load(PUBLICATIONS[name].read_text("utf-8"), yaml.BaseLoader), parts)

    @property
    def credit(self) -> str:
        return self.content["credit"]

    def beside(self, name: str, table: Table, departures: Sequence[str]) -> Table:
        """`departures` are the ways in which the runs of this table differ from the paper's."""
        if (entry := self.content["tables"].get(name)) is None:
            return table
        records = [
            block.get("holds_for", {}) | dict(zip(block["columns"], row, strict=True))
            for block in entry.get("figures", ())
            for row in block["rows"]
        ]
        header, columns, marked = [], [], set()
        for number, heading in enumerate(table.header):
            own = [row[number] for row in table.rows]
            header.append(heading)
            columns.append(own)
            if any(texts := [self._figure(cell, records) for cell in own]):
                marked.add(len(header))
                header.append("published")
                columns.append([Cell(text or NOTHING, {"": text}) for text in texts])
        note = [f"Published figures are from {self.credit}.", entry.get("statement", "")]
        if any("–" in cell.text for number in marked for cell in columns[number]):
            note.append(entry.get("ranges", "A published range spans the paper's models."))
        if departures:
            note.append(f"This run differs from the paper's in its {', '.join(departures)}.")
        return replace(
            table,
            header=header,
            rows=[list(row) for row in zip(*columns, strict=True)],
            published_columns=frozenset(marked),
            published_note=" ".join(filter(None, note)),
        )

    def _figure(self, cell: Cell, records: list[dict[str, str]]) -> str | None:
        axes = self._as_published(cell.axes)
        is_usual = all(axes.get(axis, usual) == usual for axis, usual in DEFAULTS.items())
        if not is_usual or any(map(is_factor, axes)):
            return None
        texts = [
            record[cell.measure]
            for record in records
            if cell.measure in record
            and all(
                axes.get(axis) == record[axis] or (axis == "system" and axis not in axes)
                for axis in ("study", "task", "split", "system", "regime", "format", "grounder")
                if axis in record
            )
        ]
        if len(texts) < 2:
            return next(iter(texts), None)
        means = sorted({text.split()[0] for text in texts}, key=lambda t: float(t.strip("<%")))
        return "–".join(dict.fromkeys([means[0], means[-1]]))

    def _as_published(self, axes: Axes) -> dict[str, Any]:
        """Tasks and models are known by what they are, whatever the study calls them."""
        found = dict(axes)
        for part in self._parts_of(axes):
            task = part.settings.tasks.get(axes.get("task", ""))
            if task and task.corpus in self.content["setup"]["tasks"]:
                found["task"] = task.corpus
            for model in part.settings.models:
                if model.name == axes.get("system"):
                    found["system"] = self.content["setup"]["models"].get(model.path)
        return {axis: value for axis, value in found.items() if value is not None}

    def _parts_of(self, axes: Axes) -> list[Part]:
        return [part for name, part in self.parts.items() if axes.get("study", name) == name]

    def departures(self, name: str) -> Iterator[tuple[str, str]]:
        """What differs in the part `name`, in a word and in full."""
        paper, part = self.content["setup"], self.parts[name]
        settings = part.settings
        for model in settings.models:
            if model.path not in paper["models"]:
                yield "model", f"{model.path}, not {' or '.join(paper['models'])}"
        for task_name, task in settings.tasks.items():
            if task.corpus not in paper["tasks"]:
                yield "data", f"the task {task_name} is none of its corpora"
            if task.window:
                yield "windows", f"windows of {task.window} characters, not whole documents"
            for split in settings.splits:
                protocol = task.protocol_of(split)
                if protocol != (theirs := paper["protocols"].get(split, protocol)):
                    yield "scoring", f"{protocol} scoring of the {split} set, not {theirs}"
        for fact in part.splits:
            yield from self._other_data(fact, part)
        if FINE_TUNED in settings.regimes:
            for key, theirs in paper["training"].items():
                if (ours := _plain(getattr(settings.training, key))) != theirs:
                    yield "training", f"{key.replace('_', ' ')} {ours}, not {theirs}"
            theirs = paper["seeds"].get(name, paper["seeds"]["usual"])
            if (ours := [*map(str, sorted(settings.seeds))]) != theirs:
                yield "seeds", f"training seeds {', '.join(ours)}, not {', '.join(theirs)}"
        if any(regime not in (FINE_TUNED, "zero-shot") for regime in settings.regimes):
            ours, theirs = [*map(str, sorted(settings.example_seeds))], paper["example_seeds"]
            if ours != theirs:
                yield "seeds", f"example seeds {', '.join(ours)}, not {', '.join(theirs)}"
        if part.factors:
            yield "sweep", f"several values of {', '.join(f.name for f in part.factors)}"
        if sizes := [size for size in settings.training_sizes if size.isdigit()]:
            yield "data", f"training on samples of {', '.join(sizes)} documents"
        if set(settings.constraints) - {UNCONSTRAINED}:
            yield "generation", "constrained decoding"
        if temperature := settings.generation.temperature:
            yield "generation", f"sampling at temperature {temperature:g}, not greedy decoding"
        if any(run.has_generations for run in settings.imported) or any(
            model.server for model in settings.models
        ):
            yield "generation", "outputs from a server or a file"
        if part.engine not in (None, paper["engine"]):
            yield "generation", f"the {part.engine} engine, not {paper['engine']}"
        if limit := settings.generation.max_new_tokens:
            yield "generation", f"a fixed limit of {limit} tokens, not one from development targets"
        yield "prompts", "its prompts were not available, so the wording is not its own"

    def _other_data(self, fact: SplitFact, part: Part) -> Iterator[tuple[str, str]]:
        paper, split = self.content["setup"], fact["split"]
        task = part.settings.tasks[fact["task"]]
        held = split == "train" and task.confirmation != 0
        documents = paper["documents"].get("train with confirmation" if held else split)
        rows = paper["tasks"].get(task.corpus, {}).get(split)
        if documents not in (None, str(fact["documents"])):
            yield "data", f"{fact['documents']} {split} documents, not {documents}"
        elif rows not in (None, str(fact["rows"])) and not held:
            yield "data", f"{fact['rows']} gold spans in {fact['task']} {split}, not {rows}"


def _plain(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
