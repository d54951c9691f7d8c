"""report.html: one file, with no script and nothing fetched."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..scorers.routes import ROUTES
from . import tables
from .results import Results, RunResult, by_condition

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_report(results: Results, runs: Sequence[RunResult], **about: Any) -> str:
    """`about` is the study's name, description and statistics, and the facts of its making."""
    frame = results.runs
    conditions = [own for _, own in tables.conditions(frame)]
    reasons = [
        sum((Counter(run.evaluation.rejections) for run in own), Counter())
        for own in by_condition(runs).values()
    ]
    families = results.contrasts.dropna(subset="p_holm").groupby("family").size()
    return _TEMPLATES.get_template("report.html.jinja").render(
        **about,
        fixed=tables.fixed_axes(frame),
        scores=tables.scores_table(frame),
        f1s=[own["f1"].mean() for own in conditions],
        documents=tables.documents_table(frame),
        reasons=[counts.most_common(1) for counts in reasons],
        candidates=tables.candidates_table(frame),
        routes=tables.routes_table(frame),
        route_counts=[{r: tables.pooled(own, r) for r in ROUTES} for own in conditions],
        differences=tables.contrasts_table(results.contrasts, frame),
        contrasts=results.contrasts.to_dict("records"),
        families=families.to_dict(),
        cost=tables.cost_table(frame),
    )
