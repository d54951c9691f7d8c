"""The axes of a study. Runs, ids, columns, `--only`, contrasts and tables all follow these."""

from dataclasses import dataclass
from typing import Literal

from ...formats.grammar import UNCONSTRAINED

ALL_DOCUMENTS = "all"
FINE_TUNED = "fine-tuned"
# Trained on the task that it is tested on.
OWN = "own"
# What stands in the place of an engine for a run that no model made here.
IMPORTED, VOTE = "imported", "vote"
# What stands in the place of the chat template's digest for a model that has none.
PLAIN = "plain"
# A run's value on an axis that it lacks, as a tagger lacks a format.
INAPPLICABLE = "—"

# What an axis changes, and so which runs have it and which share an adapter:
#   study      anything; every run has it
#   prompting  what a language model is asked or taught
#   decoding   how its output is made or read, with the same adapter
#   training   what an adapter or a tagger learns; a prompted model lacks it
Scope = Literal["study", "prompting", "decoding", "training"]


@dataclass(frozen=True)
class Axis:
    """One way in which the runs of a study can differ.

    `keys` are those of a study file that list its values. `default` is its value in studies that
    were stored without it, so a new axis needs one. The last three word a value in a table, the
    default in a table, and a value in a job's id.
    """

    name: str
    scope: Scope
    keys: tuple[str, ...] = ()
    default: str | None = None
    wording: str = "{}"
    default_wording: str | None = None
    in_id: str = "{}"

    @property
    def blank(self) -> str:
        """The value of a run that lacks this axis."""
        return self.default or INAPPLICABLE

    def worded(self, value: str) -> str:
        return (value == self.default and self.default_wording) or self.wording.format(value)


_DECLARED = (
    Axis("study", "study"),
    Axis("task", "study", ("tasks",)),
    Axis("split", "study", ("splits",)),
    Axis("system", "study", ("models", "baselines")),
    Axis("prompt", "prompting", ("prompts",)),
    Axis("regime", "prompting", ("regimes",)),
    Axis("format", "prompting", ("formats",)),
    Axis("grounder", "decoding"),
    Axis("constraint", "decoding", ("constraints",), UNCONSTRAINED, "{}", "unconstrained"),
    Axis("trained_on", "training", ("trained_on",), OWN, "trained on {}", in_id="trained-on-{}"),
    Axis(
        "training_size",
        "training",
        ("training_sizes",),
        ALL_DOCUMENTS,
        wording="{} documents",
        in_id="size-{}",
    ),
)
AXES = {axis.name: axis for axis in _DECLARED}
DEFAULTS = {axis.name: axis.default for axis in _DECLARED if axis.default}
# The runs of one condition differ in these. Each has the key of a study file that lists it.
SEEDS = {"seed": "seeds", "example_seed": "example_seeds", "sample_seed": "sample_seeds"}
# A run's seed of each of those kinds, where it has one.
Seeds = tuple[int | None, ...]


def axes_in(*scopes: Scope) -> list[str]:
    return [axis.name for axis in AXES.values() if axis.scope in scopes]


def axes_except(*names: str) -> list[str]:
    return [name for name in AXES if name not in names]
