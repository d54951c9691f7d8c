"""The command line's `evaluate`, `roundtrip`, `score` and `compare`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ... import harness
from ...corpora.parsing.layout import Offsets
from ...formats import get_format
from .options import Corpus, Grounder, Json, Labels, Scoring, Window, example
from .reading_options import Reading, with_reading_options
from .terminal import print_figures

app = typer.Typer()

FormatName = Annotated[str, Option("--format", help="See `spanref formats`.")]
PredictedForm = Annotated[str | None, Option(help="As --form, for the predictions.")]
PredictedFields = Annotated[
    list[str] | None, Option(metavar="ROLE=NAME", help="As --field, for the predictions.")
]
PredictedOffsets = Annotated[Offsets | None, Option(help="As --offsets, for the predictions.")]
PredictedColumn = Annotated[
    int | None, Option(min=1, help="As --tag-column, if it differs in the predictions.")
]


@app.command(epilog=example("evaluate test.jsonl generations.jsonl --format tsv"))
@with_reading_options
def evaluate(
    reading: Reading,
    corpus: Corpus,
    generations: Annotated[Path, Argument(help="JSON Lines or a table, with id and output.")],
    fmt: FormatName,
    grounder: Grounder = None,
    labels: Labels = None,
    protocol: Scoring = "strict",
    window: Window = None,
    as_json: Json = False,
) -> None:
    """Show the stage at which each prediction was lost."""
    documents = reading.corpus(corpus)
    found = harness.evaluate(
        documents,
        generations,
        fmt,
        grounder=grounder,
        labels=labels,
        protocol=protocol,
        window=window,
    )
    grounder = grounder or get_format(fmt).grounder
    print_figures(
        found.as_dict(),
        as_json,
        format=fmt,
        grounder=grounder,
        protocol=protocol,
        labels=labels,
        window=window,
    )


@app.command(epilog=example("roundtrip train.conll --format anchored"))
@with_reading_options
def roundtrip(
    reading: Reading,
    corpus: Corpus,
    fmt: FormatName,
    grounder: Grounder = None,
    labels: Labels = None,
    window: Window = None,
    as_json: Json = False,
) -> None:
    """Evaluate the gold targets: the most that a format can score."""
    documents = reading.corpus(corpus)
    found = harness.roundtrip(documents, fmt, grounder=grounder, labels=labels, window=window)
    grounder = grounder or get_format(fmt).grounder
    print_figures(
        found.as_dict(), as_json, format=fmt, grounder=grounder, labels=labels, window=window
    )


@app.command(epilog=example("score test.conll predictions.jsonl"))
@with_reading_options
def score(
    reading: Reading,
    corpus: Corpus,
    predictions: Annotated[Path, Argument(help="In any form that a corpus takes; needs no text.")],
    labels: Labels = None,
    protocol: Scoring = "strict",
    predicted_form: PredictedForm = None,
    predicted_field: PredictedFields = None,
    predicted_offsets: PredictedOffsets = None,
    predicted_column: PredictedColumn = None,
    as_json: Json = False,
) -> None:
    """Score predicted spans by exact start, end and label."""
    documents, layout = reading.gold_and_layout(
        corpus, predicted_form, predicted_field, predicted_offsets, predicted_column
    )
    found = harness.score(documents, predictions, labels=labels, protocol=protocol, layout=layout)
    print_figures(found.as_dict(), as_json, protocol=protocol, labels=labels)


@app.command(epilog=example("compare test.conll -a seed13.tsv -a seed17.tsv -b baseline.tsv"))
@with_reading_options
def compare(
    reading: Reading,
    corpus: Corpus,
    a: Annotated[list[Path], Option("-a", help="One run's predictions; repeatable.")],
    b: Annotated[list[Path], Option("-b", help="The same for the other side.")],
    labels: Labels = None,
    protocol: Scoring = "strict",
    seed: Annotated[int, Option(min=0, help="The seed of the resampling.")] = 13,
    predicted_form: PredictedForm = None,
    predicted_field: PredictedFields = None,
    predicted_offsets: PredictedOffsets = None,
    predicted_column: PredictedColumn = None,
    same_seeds: Annotated[
        bool, Option("--same-seeds", help="Pair the runs: -a and -b list the same seeds in order.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Test the paired difference in F1, a minus b."""
    documents, layout = reading.gold_and_layout(
        corpus, predicted_form, predicted_field, predicted_offsets, predicted_column
    )
    found = harness.compare(
        documents,
        a,
        b,
        labels=labels,
        protocol=protocol,
        seed=seed,
        layout=layout,
        same_seeds=same_seeds,
    )
    print_figures(
        asdict(found), as_json, protocol=protocol, labels=labels, seed=seed, same_seeds=same_seeds
    )
