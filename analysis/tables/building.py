"""Building the tables that every study gets, and those that its file declares."""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from ...experiments.design.conditions import TableSpec
from ...experiments.settings.catalogue import ReportNames
from ...scorers.counts import MENTIONS
from ..data.evidence import Evidence
from ..wording import listed
from . import standard, sweeps
from .measures import MEASURES
from .pivot import pivot
from .published import PUBLICATIONS
from .registry import ON_REQUEST, REGISTERED
from .table import Table

# As a report shows them. Any others follow.
_ORDER = """
    f1-lost overview scores gaps pooled differences differences-by-stage gap-differences power
    selection effects ablation ranking fates confidence leakage unseen-labels seen unseen labels
    confusion parsing routes boundaries mentions recall-position recall-length grounders tolerances
    protocols relaxed matching seeds example-sets samples agreement strata-length
    strata-density strata-repeats strata-overlap strata-limit losses corpora conversion tagging
    transitions formats cost
"""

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
    note = " ".join(filter(None, [table.note, _naming_mentions(evidence)]))
    return replace(table, note=note, width=spec.width or table.width)


def _naming_mentions(evidence: Evidence) -> str:
    """So that no figure of that protocol can pass for one by span."""
    scored = [run.condition for run in evidence.runs if run.protocol == MENTIONS]
    if not (places := dict.fromkeys(f"{at.task} ({at.split})" for at in scored)):
        return ""
    return (
        f"F1, precision and recall on {listed(places)} are by the protocol “mentions”. Fates, "
        "routes, near matches and the recall of a kind of span are still by span."
    )


def standard_tables(evidence: Evidence) -> dict[str, Table]:
    """Those with nothing to show are left out."""
    usual = (name for name in STANDARD_TABLES if name not in ON_REQUEST)
    tables = {name: build_table(name, TableSpec(like=name), evidence) for name in usual}
    return {name: table for name, table in tables.items() if table.has_something}
