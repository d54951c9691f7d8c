"""The commands about formats themselves: listing them, and checking one."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

from ...corpora import Query, read_builtin
from ...corpora.builtin.named import SYNTHETIC
from ...experiments.settings.models import Model
from ...formats import get_format
from ...formats.base import queries_for, target_of
from ...formats.pipeline import pipeline_for
from ...formats.registry import FORMATS, fitting_grounders
from ...scorers.stages import evaluate_gold
from ..models.chat import Chat
from ..models.files import locate
from ..prompting.format_checks import faults_of
from .arguments import Corpus, Labels, task_of


@dataclass(frozen=True)
class FormatCheck:
    """The result of checking a format.

    `faults` has the first fault of each check that failed; the figures then stay None. `ceiling` is
    the recall of a perfect model, and `ceiling_precision` its precision. The sizes are means for a
    document, in `unit`.
    """

    passed: tuple[str, ...]
    faults: dict[str, str]
    unit: str
    ceiling: float | None = None
    input_size: float | None = None
    output_size: float | None = None
    ceiling_precision: float | None = None


def list_formats() -> list[dict[str, str | list[str]]]:
    """Each format with its own grounder and all those that fit it."""
    return [
        {
            "name": fmt.name,
            "description": (inspect.getdoc(fmt) or "").partition("\n")[0],
            "grounder": fmt.grounder,
            "grounders": fitting_grounders(fmt),
        }
        for fmt in map(get_format, FORMATS.names())
    ]


def check_format(
    format: str,
    corpus: Corpus | None = None,
    *,
    grounder: str | None = None,
    labels: Labels = None,
    window: int | None = None,
    model: str | None = None,
) -> FormatCheck:
    """Test a format and a grounder, and measure them on `corpus` or the synthetic one.

    Sizes are in the tokens of `model`, or else in characters. In a test, assert `not .faults`.
    """
    fmt = get_format(format)
    documents, labels = task_of(
        read_builtin(SYNTHETIC, "train") if corpus is None else corpus, labels
    )
    size, unit = (_token_counter(model), "tokens") if model else (len, "characters")
    found = faults_of(pipeline_for(fmt, grounder), labels)
    passed = tuple(name for name, fault in found.items() if fault is None)
    if faults := {name: fault for name, fault in found.items() if fault}:
        return FormatCheck(passed, faults, unit)

    def input_size(query: Query) -> int:
        query = replace(query, definitions=dict.fromkeys(query.labels))
        return size(fmt.instruction(query)) + size(fmt.show(query))

    asked = [(document, queries_for(document, fmt, labels, window)) for document in documents]
    perfect = evaluate_gold(documents, fmt, labels, grounder=grounder, window=window).score
    return FormatCheck(
        passed,
        faults,
        unit,
        perfect.recall,
        fmean(sum(map(input_size, queries)) for _, queries in asked),
        fmean(sum(size(target_of(fmt, d, q)) for q in queries) for d, queries in asked),
        perfect.precision,
    )


def _token_counter(model: str) -> Callable[[str], int]:
    chat = Chat(locate(Model.model_validate({"name": model})))
    return lambda text: len(chat.target_ids(text)) - 1
