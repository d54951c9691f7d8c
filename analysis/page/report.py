"""A study's report: one offline page, and its tables and figures as files."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...experiments.design.conditions import TableSpec
from ...experiments.design.grouping import grouped
from ...scorers.fates import FATES, STAGE_OF
from ..data.description import Part, StudyDescription
from ..data.evidence import Evidence
from ..data.systems import systems_in
from ..figures.f1_lost import stages_of
from ..figures.files import Saved, saved_figures
from ..figures.layout import Palette
from ..figures.links import inline_svg
from ..figures.losses import Drawings, drawings, loss_warnings
from ..figures.stages import ROUTE_STYLES
from ..prose.findings.conclusions import conclusions
from ..prose.findings.doubts import doubts
from ..prose.findings.leaders import best_systems
from ..prose.findings.sentences import Sentence
from ..prose.findings.stages import costliest_stages
from ..prose.methods import methods_paragraph
from ..prose.terms import terms_in
from ..tables.building import build_table, standard_tables
from ..tables.caveats import caveats
from ..tables.export import table_files
from ..tables.provenance import provenance_table, stored_runs_table
from ..tables.published import Publication
from ..tables.sweeps.ranking import ranking_sentences, rankings
from ..tables.sweeps.selection import searches, selection_warnings
from ..tables.table import Table
from ..tables.table_file import TableFile
from .browser import BrowsedCorpus

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


_SWEEP_TABLES = ("selection", "effects", "ablation", "ranking")
_MAIN_TABLES = ("scores", "gaps", "f1-lost", "pooled", "differences", *_SWEEP_TABLES)
# A sweep has rows for each cell, which soon outgrow a terminal.
_MOST_PRINTED = 60


@dataclass(frozen=True)
class PartReport:
    """The tables, figures and prose of one part.

    `summary` has its findings in words, under the questions that they answer.
    """

    name: str
    description: str
    is_swept: bool
    tables: dict[str, Table]
    caveats: list[str]
    methods: str
    figures: dict[str, dict[str, Saved]]
    losses: Drawings
    summary: dict[str, list[Sentence]]
    warnings: list[str]

    @classmethod
    def of(cls, name: str, part: Part, evidence: Evidence, palette: Palette) -> "PartReport":
        systems = systems_in(evidence)
        warnings = [
            *(Sentence(text, "scores") for text in evidence.rescored),
            *(Sentence(text, "selection") for text in selection_warnings(searches(evidence))),
            *(Sentence(text, "losses") for text in loss_warnings(evidence.curves)),
        ]
        ranking = [Sentence(text, "ranking") for text in ranking_sentences(rankings(evidence))]
        summary = {
            "What holds across tasks?": conclusions(evidence, pooled=True),
            "Which system is best?": [*best_systems(systems, evidence.contrasts), *ranking],
            "What do the contrasts show?": conclusions(evidence, pooled=False),
            "Where does each lose most?": costliest_stages(systems),
            "What calls for caution?": [*warnings, *doubts(evidence)],
        }
        return cls(
            name,
            part.settings.description,
            bool(evidence.factors),
            standard_tables(evidence),
            [*caveats(evidence.contrasts)],
            methods_paragraph(part, evidence),
            saved_figures(evidence, palette),
            drawings(evidence.curves),
            {question: sentences for question, sentences in summary.items() if sentences},
            [warning.text for warning in warnings],
        )


class Report:
    def __init__(self, study: StudyDescription, evidence: Evidence) -> None:
        self._study, self._evidence, statistics = study, evidence, study.statistics
        palette = Palette(run.condition for run in evidence.runs)
        self.parts = [
            PartReport.of(name, part, evidence.within({"study": [name]}), palette)
            for name, part in study.parts.items()
        ]
        self._publication = (
            Publication.load(study.published, study.parts) if study.published else None
        )
        self._departures = {
            name: list(self._publication.departures(name)) if self._publication else []
            for name in study.parts
        }
        built = {name: self._declared(name, spec) for name, spec in study.tables.items()}
        as_published = self._publication.content["tables"] if self._publication else ()
        order = [name for name in dict.fromkeys([*as_published, *built]) if name in built]
        self.declared = {name: built[name] for name in order if built[name].rows}
        self._general = {
            "provenance": provenance_table(evidence, statistics),
            "stored-runs": stored_runs_table(evidence),
        }
        agreement = build_table("agreement", TableSpec(like="agreement"), evidence)
        if agreement.rows and not any(spec.like == "agreement" for spec in study.tables.values()):
            self.declared.setdefault("agreement", agreement)

    def _declared(self, name: str, spec: TableSpec) -> Table:
        if not self._publication:
            return build_table(name, spec, self._evidence)
        table = build_table(name, spec, replace(self._evidence, as_published=True))
        parts = [self._departures.get(part, []) for part in spec.where["study"]]
        kinds = [kind for departures in parts for kind, _ in departures]
        if spec.like in ("corpora", "conversion"):
            kinds = [kind for kind in kinds if kind in ("data", "windows")]
        return self._publication.beside(name, table, [*dict.fromkeys(kinds)])

    def summary(self) -> tuple[Table, ...]:
        """For the terminal."""
        return tuple(
            replace(table, title=f"{part.name}: {table.title}") if len(self.parts) > 1 else table
            for part in self.parts
            for name, table in part.tables.items()
            if name in ("f1-lost", "differences", *_SWEEP_TABLES)
            and not (part.is_swept and len(table.rows) > _MOST_PRINTED)
        )

    def files(self, all_tables: bool) -> dict[str, str | bytes]:
        """By path in the report's folder. Without `all_tables`, lesser ones are only CSV."""
        main = {f"{self._folder_of(part)}{name}" for part in self.parts for name in _MAIN_TABLES}
        typeset = {f"tables/{name}" for name in (*main, *self.declared)}
        return {
            path: str(content) if isinstance(content, TableFile) else content
            for path, content in self._every_file.items()
            if all_tables
            or not path.endswith((".md", ".tex"))
            or path.rpartition(".")[0] in typeset
        }

    @cached_property
    def _every_file(self) -> dict[str, str | bytes | TableFile]:
        files: dict[str, str | bytes | TableFile] = {}
        for part in self.parts:
            folder = self._folder_of(part)
            for name, table in part.tables.items():
                files |= table_files(f"{folder}{name}", table)
            for name, saved in (page for pages in part.figures.values() for page in pages.items()):
                files |= {f"figures/{folder}{name}.{kind}": saved[kind] for kind in ("pdf", "png")}
        for name, table in (self._general | self.declared).items():
            files |= table_files(name, table)
        files["methods.txt"] = "\n".join(f"{part.name}\n\n{part.methods}\n" for part in self.parts)
        return files

    def _folder_of(self, part: PartReport) -> str:
        return f"{part.name}/" if len(self.parts) > 1 else ""

    def page(self, browsed: Sequence[BrowsedCorpus], frames: Mapping[str, str]) -> str:
        """It holds every file, and the `frames`, since it is often sent without its folder."""
        runs = self._evidence.once_each()
        corpora = [found for c in browsed if (found := c.as_json())["runs"] and found["documents"]]

        departures = (pair for own in self._departures.values() for pair in own)
        return _TEMPLATES.get_template("report.html.jinja").render(
            study=self._study,
            parts=self.parts,
            declared=self.declared,
            general=self._general,
            runs=len(runs),
            missing=sum(run.is_missing for run in runs),
            sweep_tables=_SWEEP_TABLES,
            credit=self._publication and self._publication.credit,
            departures=grouped(dict.fromkeys(departures)),
            corpora=corpora,
            has_confidences=any(run.outcome.ranking for run in runs),
            browsed_runs={run["id"] for corpus in corpora for run in corpus["runs"]},
            is_sampled=any(len(corpus["documents"]) < corpus["total"] for corpus in corpora),
            files={
                name: _as_json(content) for name, content in {**self._every_file, **frames}.items()
            },
            folder_of=self._folder_of,
            terms_in=terms_in,
            routes=ROUTE_STYLES,
            stages=(stages := stages_of(runs)),
            fates=[fate for fate in FATES if STAGE_OF.get(fate, "missed") in stages],
            inline_svg=inline_svg,
        )


def _as_json(content: str | bytes | TableFile) -> object:
    if isinstance(content, bytes):
        return {"base64": b64encode(content).decode()}
    return content._asdict() if isinstance(content, TableFile) else content
