"""Loading a study against the engines, taggers and ways of choosing examples that are known."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..analysis.tables.building import REPORT_NAMES
from ..experiments.planning.loading import load_suite
from ..experiments.planning.narrowing import Narrowing
from ..experiments.planning.suite import Suite
from ..experiments.settings.catalogue import Catalogue
from .engines.registry import ENGINES
from .prompting.choosers import EXAMPLE_CHOOSERS
from .taggers.base import TAGGERS

CATALOGUE = Catalogue(
    **vars(REPORT_NAMES), engines=ENGINES, taggers=TAGGERS, example_choosers=EXAMPLE_CHOOSERS
)


def load_study(
    study: str | Path,
    models: Sequence[str] = (),
    only: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
) -> Suite:
    return load_suite(study, CATALOGUE, Narrowing(models, only or {}, changes or {}))
