"""The command line's `audit`, `convert`, `export` and `baseline`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ... import harness
from ...corpora import Document
from ...corpora.jsonl import predictions_as_jsonl
from ...corpora.reading import read_tagged_corpus
from ...corpora.tags import Scheme
from ...corpora.writing import Target
from ...experiments.files import parse_yaml
from ..commands.convert import check_new_file
from ..store.files import write_atomically
from .options import Corpus, Json, Labels, Plugins, Scoring, pair
from .reading_options import Reading, with_reading_options
from .terminal import print_figures

app = typer.Typer()

Out = Annotated[Path, Argument(help="A new file, or with no suffix a brat folder.")]
To = Annotated[Target | None, Option(help="Default: by the suffix of OUT.")]
OutScheme = Annotated[Scheme, Option(help="The tags of a CoNLL file that is written.")]


@app.command()
@with_reading_options
def audit(
    reading: Reading,
    corpus: Corpus,
    against: Annotated[Path | None, Option(help="Count what this corpus also has.")] = None,
    against_texts: Annotated[Path | None, Option(help="As --texts, for --against.")] = None,
    against_split: Annotated[str | None, Option(help="As --split, for --against.")] = None,
    labels: Labels = None,
    examples: Annotated[bool, Option("--examples", help="Also quote some mentions.")] = False,
    as_json: Json = False,
) -> None:
    """Count a corpus's spans, overlaps, doubtful mentions, duplicates and leaks."""
    documents, tagging = read_tagged_corpus(
        corpus, reading.texts, reading.discontinuous, reading.layout
    )
    other = against and _second(reading, against, against_texts, against_split, "--against-texts")
    found = asdict(harness.audit(documents, against=other, labels=labels))
    if not examples:  # Figures alone can be shared, whatever the corpus's licence.
        del found["examples"]
    print_figures(found | tagging, as_json)


@app.command()
@with_reading_options
def convert(
    reading: Reading,
    corpus: Corpus,
    out: Out,
    to: To = None,
    labels: Labels = None,
    out_scheme: OutScheme = "iob2",
) -> None:
    """Write a corpus in another form."""
    harness.convert(reading.corpus(corpus), out, to=to, labels=labels, scheme=out_scheme)


@app.command()
def export(
    folder: Annotated[Path, Argument(help="The --out folder of a study.")],
    out: Out,
    only: Annotated[
        list[str] | None, Option(metavar="AXIS=VALUE", help="Which of its runs; repeatable.")
    ] = None,
    to: To = None,
    out_scheme: OutScheme = "iob2",
    _: Plugins = None,
) -> None:
    """Write a run's predictions as a corpus or a submission."""
    chosen = dict(pair("--only", text) for text in only or ())
    harness.export(folder, out, only=chosen, to=to, scheme=out_scheme)


@app.command()
@with_reading_options
def baseline(
    reading: Reading,
    kind: Annotated[str, Argument(help="gazetteer, crf, encoder, or that of a plug-in.")],
    train: Corpus,
    test: Corpus,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A key of the baseline; repeatable."),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="The encoder's seed.")] = 13,
    labels: Labels = None,
    protocol: Scoring = "strict",
    out: Annotated[Path | None, Option(help="A new JSON Lines file for the predictions.")] = None,
    test_texts: Annotated[Path | None, Option(help="As --texts, for TEST.")] = None,
    test_split: Annotated[str | None, Option(help="As --split, for TEST.")] = None,
    _: Plugins = None,
    as_json: Json = False,
) -> None:
    """Train a tagger on one corpus, and score it on another."""
    if out:
        check_new_file(out)
    settings = dict(pair("--set", text) for text in changes or ())
    found = harness.baseline(
        kind,
        reading.corpus(train),
        _second(reading, test, test_texts, test_split, "--test-texts"),
        settings={key: parse_yaml(value, f"--set {key}") for key, value in settings.items()},
        seed=seed,
        labels=labels,
        protocol=protocol,
    )
    if out:
        write_atomically(out, predictions_as_jsonl(found.predictions))
    print_figures(found.as_dict(), as_json, baseline=kind, protocol=protocol, labels=labels)


def _second(
    reading: Reading, path: Path, texts: Path | None, split: str | None, option: str
) -> list[Document]:
    layout = replace(reading.layout, split=split)
    return read_tagged_corpus(path, texts, reading.discontinuous, layout, option)[0]
