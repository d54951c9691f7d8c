"""The command line's `evaluate`, `roundtrip`, `score` and `compare`."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ... import harness
from ...corpora.parsing.layout import Layout, Offsets
from ...experiments.design.grouping import grouped
from ...experiments.settings.analyses import Statistics
from ...formats import get_format
from .options import (
    Corpus,
    Data,
    Grounder,
    Json,
    Labels,
    MinConfidence,
    Scoring,
    Window,
    example,
    pairs,
    with_options,
)
from .reading_options import Reading, with_reading_options
from .terminal import print_figures, print_table

app = typer.Typer()

_FIRST_FIGURES = {
    **{key: key for key in ("f1_a", "f1_b", "runs_a", "runs_b", "difference")},
    **{"95% low": "overall_ci_low", "95% high": "overall_ci_high", "p": "overall_p_value"},
}

PredictedForm = Annotated[str | None, Option(help="As --form, for the predictions.")]
PredictedFields = Annotated[
    list[str] | None, Option(metavar="ROLE=NAME", help="As --field, for the predictions.")
]
PredictedNames = Annotated[
    list[str] | None,
    Option(metavar="OLD=NEW", help="The task's name for a predicted label; repeatable."),
]


def _of_answers(
    predicted_form: PredictedForm = None,
    predicted_field: PredictedFields = None,
    predicted_rename: PredictedNames = None,
) -> Layout:
    fields = pairs("--predicted-field", predicted_field)
    return Layout(fields, rename=pairs("--predicted-rename", predicted_rename), form=predicted_form)


def _of_predictions(
    predicted_form: PredictedForm = None,
    predicted_field: PredictedFields = None,
    predicted_rename: PredictedNames = None,
    predicted_offsets: Annotated[
        Offsets | None, Option(help="As --offsets, for the predictions.")
    ] = None,
    predicted_column: Annotated[
        int | None, Option(min=1, help="As --tag-column, if it differs in the predictions.")
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Nothing was found in the documents that they lack.")
    ] = False,
) -> Layout:
    layout = _of_answers(predicted_form, predicted_field, predicted_rename)
    return replace(layout, offsets=predicted_offsets, tag_column=predicted_column, partial=partial)


@app.command(epilog=example("evaluate test.jsonl generations.jsonl --format tsv"))
@with_options(_of_answers)
@with_reading_options
def evaluate(
    reading: Reading,
    own: Layout,
    corpus: Corpus,
    generations: Annotated[Path, Argument(help="A batch file, or JSON or CSV with id and output.")],
    fmt: Annotated[str, Option("--format", help="See `spanref formats`.")],
    grounder: Grounder = None,
    labels: Labels = None,
    protocol: Scoring = "strict",
    window: Window = None,
    min_confidence: MinConfidence = None,
    as_json: Json = False,
) -> None:
    """Show the stage at which each prediction was lost."""
    gold = reading.described(corpus)
    how: dict[str, Any] = {"format": fmt, "grounder": grounder or get_format(fmt).grounder}
    how |= {"protocol": protocol, "labels": labels, "window": window}
    how["min_confidence"] = min_confidence
    layout = replace(own, inherited=gold.renaming, discontinuous=reading.layout.discontinuous)
    found = harness.evaluate(gold.documents, generations, **how, layout=layout)
    print_figures(found.as_dict(), as_json, **how)


@app.command(epilog=example("roundtrip train.conll synthetic-es --format anchored --format tsv"))
@with_reading_options
def roundtrip(
    reading: Reading,
    corpora: Annotated[list[Path], Argument(help="Files, folders, or built-in corpora by name.")],
    formats: Annotated[list[str], Option("--format", help="See `spanref formats`; repeatable.")],
    grounder: Grounder = None,
    labels: Labels = None,
    window: Window = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Evaluate the gold targets: the most that each format can score."""
    grounders = {fmt: grounder or get_format(fmt).grounder for fmt in formats}
    rows = []
    for name, documents in reading.by_name(corpora, data):
        for fmt, own in grounders.items():
            found = harness.roundtrip(documents, fmt, grounder=own, labels=labels, window=window)
            rows.append(({"corpus": name, "format": fmt, "grounder": own}, found.as_dict()))
    if len(rows) == 1:
        [(place, figures)] = rows
        del place["corpus"]
        print_figures(figures, as_json, **place, labels=labels, window=window)
    elif as_json:
        print(json.dumps({"results": [place | figures for place, figures in rows]}))
    else:
        cells = grouped(
            (place["format"], f"{figures['recall']:.4f} / {figures['precision']:.4f}")
            for place, figures in rows
        )
        header = ["format", "grounder", *dict.fromkeys(place["corpus"] for place, _ in rows)]
        print_table(header, [[fmt, grounders[fmt], *own] for fmt, own in cells.items()], 2)
        print("The recall / the precision of a perfect model.")


@app.command(epilog=example("score test.conll predictions.jsonl"))
@with_options(_of_predictions)
@with_reading_options
def score(
    reading: Reading,
    own: Layout,
    corpus: Corpus,
    predictions: Annotated[Path, Argument(help="In any form that a corpus takes; needs no text.")],
    labels: Labels = None,
    protocol: Scoring = "strict",
    min_confidence: MinConfidence = None,
    as_json: Json = False,
) -> None:
    """Score predicted spans by exact start, end and label."""
    documents, layout = reading.gold_and_layout(corpus, own)
    how: dict[str, Any] = {"protocol": protocol, "labels": labels, "min_confidence": min_confidence}
    found = harness.score(documents, predictions, **how, layout=layout)
    print_figures(found.as_dict(), as_json, **how)


@app.command(epilog=example("compare test.conll -a seed13.tsv -a seed17.tsv -b baseline.tsv"))
@with_options(_of_predictions)
@with_reading_options
def compare(
    reading: Reading,
    own: Layout,
    corpus: Corpus,
    a: Annotated[list[Path], Option("-a", help="One run's predictions; repeatable.")],
    b: Annotated[list[Path], Option("-b", help="The same for the other side.")],
    labels: Labels = None,
    protocol: Scoring = "strict",
    seed: Annotated[int, Option(min=0, help="The seed of the resampling.")] = 13,
    same_seeds: Annotated[
        bool, Option("--same-seeds", help="Pair the runs: -a and -b list the same seeds in order.")
    ] = False,
    every_figure: Annotated[
        bool, Option("--all-figures", help="Also those of the paper's method, and of power.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Test the paired difference in F1, a minus b."""
    documents, layout = reading.gold_and_layout(corpus, own)
    how: dict[str, Any] = {"protocol": protocol, "labels": labels, "seed": seed}
    found = harness.compare(documents, a, b, **how, same_seeds=same_seeds, layout=layout)
    figures = asdict(found)
    if not (as_json or every_figure):
        figures = {name: figures[key] for name, key in _FIRST_FIGURES.items()}
        figures["conclusion"] = f"{found.conclusion}{found.size_clause(Statistics().margin)}"
        figures |= {"other_labels": found.other_labels} if found.other_labels else {}
    print_figures(figures, as_json, **how, same_seeds=same_seeds)
    if 1 in (found.runs_a, found.runs_b) and not as_json:
        print("A side with one file is taken as it is, so this is about that run, not its method.")
