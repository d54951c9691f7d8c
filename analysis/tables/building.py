"""Building the tables that every study gets, and those that its file declares."""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from ...experiments.design.conditions import TableSpec
from ...experiments.settings.catalogue import ReportNames
from ..data.evidence import Evidence
from . import standard, sweeps
from .measures import MEASURES
from .pivot import pivot
from .published import PUBLICATIONS
from .registry import ON_REQUEST, REGISTERED
from .table import Table

# As a report shows them. Any others follow.
_ORDER = (
    "f1-lost overview scores differences differences-by-stage power selection effects ablation "
    "ranking fates leakage seen unseen labels confusion parsing routes boundaries mentions "
    "recall-position recall-length grounders tolerances relaxed matching seeds example-sets "
    "samples agreement strata-length strata-density strata-repeats strata-overlap strata-limit "
    "losses corpora conversion tagging transitions formats cost"
)

for _package in (standard, sweeps):
    for _module in iter_modules(_package.__path__, f"{_package.__name__}."):
        import_module(_module.name)

STANDARD_TABLES = {name: REGISTERED[name] for name in (*_ORDER.split(), *REGISTERED)}
REPORT_NAMES = ReportNames(MEASURES, STANDARD_TABLES, PUBLICATIONS)


def build_table(name: str, spec: TableSpec, evidence: Evidence) -> Table:
    evidence = evidence.within(spec.where)
    if spec.like is None:
        table = pivot(evidence, spec)
    else:
        title, build = STANDARD_TABLES[spec.like]
        table = build(evidence, replace(spec, title=spec.title or title))
        table = replace(table, note=f"{table.note} {spec.note}".strip())
    return replace(table, width=spec.width or table.width)


def standard_tables(evidence: Evidence) -> dict[str, Table]:
    """Those with nothing to show are left out."""
    usual = (name for name in STANDARD_TABLES if name not in ON_REQUEST)
    tables = {name: build_table(name, TableSpec(like=name), evidence) for name in usual}
    return {name: table for name, table in tables.items() if table.has_something}
