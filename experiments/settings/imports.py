"""The keys of a study file under `imported`: generations or spans that were made elsewhere."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from ...corpora import Layout
from ...formats.grammar import UNCONSTRAINED
from ..design.axes import FINE_TUNED
from ..design.regimes import canonical_regime
from .models import ConstraintName
from .sections import Section, Seed, StudyPath, short_form
from .stored import is_stored
from .tasks import CorpusFile, FormName, corpus_file


class Imported(Section):
    """One run that was made elsewhere. `task` defaults to the only one that the study tests."""

    system: str
    task: str | None = None
    split: str = "test"
    seed: Seed | None = None
    trained_on: str | None = None

    @property
    def has_generations(self) -> bool:
        return isinstance(self, ImportedGenerations)


class ImportedSpans(Imported):
    """Any tagger's predictions. `rename` maps its labels to the task's."""

    predictions: Annotated[CorpusFile, short_form(corpus_file, str)]
    rename: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        has_a_policy = self.predictions.discontinuous != "keep" and not is_stored()
        if self.predictions.texts or has_a_policy:
            raise ValueError("`texts` and `discontinuous` are a corpus's options, not predictions'")
        return self


class Fields(Section):
    """The file's own name for each field. Dots reach into objects and lists."""

    id: str = "id"
    output: str = "output"
    finish_reason: str = "finish_reason"
    query: str = "query"
    label: str = "label"
    input: str = "input"

    keys_of_version_1 = "id output finish_reason query"


class ImportedGenerations(Imported):
    """One run's generations. `prompt` defaults to the study's first."""

    path: StudyPath
    format: str
    prompt: str | None = None
    regime: Annotated[str, AfterValidator(canonical_regime)] = "zero-shot"
    constraint: ConstraintName = UNCONSTRAINED
    fields: Fields = Fields()
    form: FormName | None = None
    rename: dict[str, str] = Field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        """To name the output settles a doubt, even by its usual name."""
        given = self.fields.model_dump(exclude_unset=True)
        fields = {role: name for role, name in given.items() if role == "output" or role != name}
        return Layout(fields, rename=self.rename, form=self.form)

    keys_of_version_1 = "path system format task split prompt regime constraint seed fields"

    @model_validator(mode="after")
    def _seed_fits(self) -> Self:
        if self.seed is not None and self.regime == "zero-shot":
            raise ValueError(
                f"a `seed` is the training's or the examples', so set `regime` to {FINE_TUNED} or "
                "N-shot"
            )
        return self


def import_from(value: Any) -> Imported:
    has_spans = isinstance(value, dict) and "predictions" in value
    return (ImportedSpans if has_spans else ImportedGenerations).model_validate(value)
