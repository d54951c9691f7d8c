"""The study file. Every key is checked, and an unknown one is an error."""

import re
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    SerializeAsAny,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from ...corpora.errors import SpanrefError, prefixed, unknown
from ...formats import get_format
from ...formats.grammar import UNCONSTRAINED
from ...formats.parameters import checked_parameters, spelled, variant_of
from ...formats.pipeline import pipeline_for
from ..design.axes import ALL_DOCUMENTS, FINE_TUNED, OWN
from ..design.regimes import canonical_regime, shots
from .analyses import Analyses
from .baselines import Baseline, StoredBaseline, baseline_from
from .generation import Decoding
from .imports import Imported, ImportedGenerations, ImportedSpans, import_from
from .mixtures import TaskRoles
from .models import ConstraintName, Model, WrittenModel
from .prompts import FormatName, Prompt
from .search import Search
from .sections import Seed, Threshold, Values, as_list, distinct, one_of, short_form
from .stored import as_stored, is_stored, unless_stored
from .tasks import SPLITS
from .training import Training
from .votes import Vote


@unless_stored
def _fitting(grounders: dict[str, list[str]]) -> dict[str, list[str]]:
    for name, names in grounders.items():
        for grounder in names:
            pipeline_for(get_format(name), grounder)
    return grounders


Grounders = Annotated[dict[FormatName, Values[str]], AfterValidator(_fitting)]


@unless_stored
def _changed_parameters(by_format: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    for name, given in by_format.items():
        variant_of(get_format(name), given)
    changed = {name: checked_parameters(get_format(name), p) for name, p in by_format.items()}
    return {name: parameters for name, parameters in changed.items() if parameters}


def _training_size(value: Any) -> str:
    if value != ALL_DOCUMENTS and not re.fullmatch("[1-9][0-9]*", str(value)):
        raise ValueError(f"expected a number of documents, or `{ALL_DOCUMENTS}`")
    return str(value)


def _baseline(value: Any, info: ValidationInfo) -> Baseline:
    if is_stored():
        return StoredBaseline.model_validate(value)
    return baseline_from(value, info.context.taggers)  # pyright: ignore[reportOptionalMemberAccess]


class Study(TaskRoles, Analyses):
    """One grid of runs: the product of its axes."""

    models: Values[WrittenModel] = []
    imported: Annotated[
        list[Annotated[SerializeAsAny[Imported], BeforeValidator(import_from)]],
        BeforeValidator(as_list),
    ] = []
    baselines: Annotated[
        list[Annotated[SerializeAsAny[Baseline], BeforeValidator(_baseline)]],
        BeforeValidator(as_list),
    ] = []
    votes: Annotated[list[Vote], BeforeValidator(as_list)] = []
    formats: Values[FormatName] = []
    grounders: Grounders = {}
    format_parameters: Annotated[
        dict[FormatName, dict[str, Any]], AfterValidator(_changed_parameters)
    ] = {}
    regimes: Values[Annotated[str, AfterValidator(canonical_regime)]] = [FINE_TUNED]
    seeds: Values[Seed] = [13, 17, 19]
    example_seeds: Values[Seed] = [13, 17, 23]
    sample_seeds: Values[Seed] = []
    prompts: dict[str, Prompt] = Field({"default": Prompt()}, min_length=1)
    constraints: Values[ConstraintName] = [UNCONSTRAINED]
    training_sizes: Values[Annotated[str, short_form(_training_size, int)]] = [ALL_DOCUMENTS]
    splits: Values[str] = ["test"]
    training: Training = Training()
    generation: Decoding = Decoding()
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    confidence: bool = False
    min_confidence: Threshold = None
    failed_answers: Literal["stop", "count"] = "stop"
    tracking: Values[Annotated[str, one_of("tracker", ("tensorboard", "mlflow", "wandb"))]] = []
    # Planning checks these four against the rest.
    sweep: dict[str, Any] = {}
    ablate: dict[str, Any] = {}
    select: Values[str] = []
    search: Search = Search()

    always_stored = "models regimes seeds example_seeds prompts splits training generation"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if is_stored():
            return self
        if not (self.models or self.imported or self.baselines):
            raise SpanrefError("models: this key is required")
        generated = {run.system for run in self.imported if isinstance(run, ImportedGenerations)}
        if (self.models or generated) and not self.formats:
            raise SpanrefError("formats: this key is required")
        for key, default in (("training_sizes", ALL_DOCUMENTS), ("trained_on", OWN)):
            if getattr(self, key) != [default] and not self.trains():
                raise SpanrefError(f"`{key}` needs a baseline or the fine-tuned regime")
        if self.precision != "auto" and all(model.server for model in self.models):
            raise SpanrefError(
                "`precision` is that of language models that run here; this has none"
            )
        self._check_confidence()
        systems = [*(model.name for model in self.models), *generated, *self.span_systems()]
        distinct([f"the model {name!r}" for name in systems])
        self.check_task_names()
        self._check_servers()
        self._check_imported()
        self._check_adapters()
        for key in ("grounders", "format_parameters"):
            if stray := sorted(getattr(self, key).keys() - set(self.formats)):
                raise SpanrefError(f"`{key}` names {stray[0]!r}, which is not under `formats`")
        for name in self.trained_on if self.trains() else ():
            self.check_trained_on(name, self.tested)
        for name in self.tested:
            self._check_tested(name)
        return self

    def _check_tested(self, name: str) -> None:
        task = self.tasks[name]
        known = (*SPLITS, *task.external)
        if strangers := [split for split in self.splits if split not in known]:
            raise SpanrefError(f"task {name!r}: {unknown('split', strangers[0], known)}")
        if "test" in self.splits and not (task.corpus or task.test):
            raise SpanrefError(
                f"task {name!r} has no `test` path; add one, or change `splits` or `tested_on`"
            )
        shows_examples = any(map(shots, self.regimes)) and not all(m.adapter for m in self.models)
        derives_limit = self.asks_as_it_is() and not self.generation.max_new_tokens
        if (shows_examples or derives_limit) and not task.has_training_set:
            raise SpanrefError(
                f"task {name!r} has no `train` path, which only a zero-shot study, or one of "
                "trained adapters, can do without if it sets generation.max_new_tokens"
            )

    def _check_confidence(self) -> None:
        needs_asking = self.models or any(baseline.learns for baseline in self.baselines)
        if self.min_confidence is not None and needs_asking and not self.confidence:
            raise SpanrefError("`min_confidence` needs `confidence: true`")
        if self.confidence and not (self.models or self.baselines):
            raise SpanrefError("`confidence` is for models and baselines; imports keep their own")

    def _check_servers(self) -> None:
        for name in (model.name for model in self.models if model.server):
            if FINE_TUNED in self.regimes:
                raise SpanrefError(
                    f"the model {name!r} is on a server, and cannot be fine-tuned: set `regimes`, "
                    "or give it a part of its own"
                )
            if not self.generation.max_new_tokens:
                raise SpanrefError(
                    f"the model {name!r} is on a server, so there is no tokenizer to derive a "
                    "limit with: set generation.max_new_tokens"
                )

    def _check_adapters(self) -> None:
        for model in (model for model in self.models if model.adapter):
            place, taught = f"the model {model.name!r}", model.taught
            if FINE_TUNED not in self.regimes:
                raise SpanrefError(f"{place} has an adapter, so `regimes` must have {FINE_TUNED}")
            if taught and taught.format not in self.formats:
                raise SpanrefError(f"{place} was taught {taught.format}: add it to `formats`")
            if taught and taught.format_parameters != self.format_parameters.get(taught.format, {}):
                variant = spelled(taught.format, taught.format_parameters)
                raise SpanrefError(f"{place} was taught {variant}: set `format_parameters` so")

    def _check_imported(self) -> None:
        known = {
            "task": self.tested,
            "split": self.splits,
            "prompt": self.prompts,
            "format": self.formats,
        }
        for number, entry in enumerate(self.imported):
            if entry.task is None and len(self.tested) > 1:
                raise SpanrefError(f"imported[{number}]: name its `task`")
            for axis, values in known.items():
                if (value := getattr(entry, axis, None)) is not None and value not in values:
                    fault = unknown(f"{axis} in this study", value, values)
                    raise SpanrefError(f"imported[{number}]: {fault}")
            if entry.trained_on:
                with prefixed(f"imported[{number}]"):
                    self.check_trained_on(entry.trained_on, [entry.task or self.tested[0]])
        files = {"path", "fields", "predictions", "rename", "form"}
        runs = [entry.model_dump(exclude=files) for entry in self.placed_imports()]
        for number, run in enumerate(runs):
            if run in runs[:number]:
                raise SpanrefError(
                    f"imported[{number}] is the same run as imported[{runs.index(run)}]"
                )

    def placed_imports(self) -> list[Imported]:
        """With the defaults filled in."""
        first = {"task": next(iter(self.tested), None), "prompt": next(iter(self.prompts), None)}
        return [
            entry.model_copy(update={k: first[k] for k, value in entry if k in first and not value})
            for entry in self.imported
        ]

    def span_systems(self) -> list[str]:
        """Those that give spans with no format: baselines, imported predictions and votes."""
        imported = {run.system: None for run in self.imported if isinstance(run, ImportedSpans)}
        return [*(b.name for b in self.baselines), *imported, *(v.system for v in self.votes)]

    def model(self, name: str) -> Model:
        return next(model for model in self.models if model.name == name)

    def trains(self) -> bool:
        tunes = FINE_TUNED in self.regimes and not all(model.adapter for model in self.models)
        return tunes or any(baseline.learns for baseline in self.baselines)

    def taught_tasks(self) -> set[str]:
        """Those that anything is trained on here."""
        values = product(self.tested, self.trained_on if self.trains() else ())
        return {source.task for value in values for source in self.sources(*value)}

    def asks_as_it_is(self) -> bool:
        """Whether it runs a model that it has not trained."""
        return any(model.adapter or self.regimes != [FINE_TUNED] for model in self.models)

    def variant(self, fmt: str) -> str:
        """With its parameters, as `get_format` takes it."""
        return spelled(fmt, self.format_parameters.get(fmt))

    def grounders_of(self, fmt: str) -> list[str]:
        """The first is the one that contrasts use unless they name another."""
        return self.grounders.get(fmt, [get_format(fmt).grounder])


def _read_as_stored(value: Any, validate: ValidatorFunctionWrapHandler) -> Study:
    with as_stored():
        return validate(value)


def _to_store(study: Study) -> dict[str, Any]:
    """Its rules and factors are stored elsewhere, worked out."""
    rules = {"contrasts", "tables", "statistics", "slurm", "votes"}
    return study.model_dump(mode="json", exclude={*rules, "sweep", "ablate", "select", "search"})


StoredSettings = Annotated[Study, WrapValidator(_read_as_stored), PlainSerializer(_to_store)]


class Parts(Analyses):
    """Several studies, run together and reported as one."""

    parts: list[dict[str, Any]] = Field(min_length=1)
