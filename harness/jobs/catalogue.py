"""Loading a study against the engines, taggers and ways of choosing examples that are known."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...experiments.catalogue import Catalogue
from ...experiments.loading import load_suite
from ...experiments.narrowing import Narrowing
from ...experiments.suite import Suite
from ..engines.registry import ENGINES
from ..prompting.choosers import EXAMPLE_CHOOSERS
from ..taggers.base import TAGGERS

CATALOGUE = Catalogue(ENGINES, TAGGERS, EXAMPLE_CHOOSERS)


def load_study(
    study: str | Path,
    models: Sequence[str] = (),
    only: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
) -> Suite:
    return load_suite(study, CATALOGUE, Narrowing(models, only or {}, changes or {}))
