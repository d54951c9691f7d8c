"""The command line: each command is a thin call of a function of `spanref.harness`."""

import logging
import sys
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..corpora import SpanrefError, read_corpus
from ..corpora.brat import Discontinuous
from ..formats import get_format
from ..scorers.counts import Protocol
from . import extract_cli, format_cli, scoring_commands, study_cli
from .options import Grounder, Json, Labels, Plugins, Texts, Window
from .terminal import print_figures

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(study_cli.app)
app.add_typer(extract_cli.app)
app.add_typer(format_cli.app, name="formats")

Corpus = Annotated[Path, Argument(help="JSON Lines, a brat folder, or a TSV with --texts.")]
Gaps = Annotated[Discontinuous, Option(help="What a discontinuous gold span in brat becomes.")]
FormatName = Annotated[str, Option("--format", help="See `spanref formats`.")]
Scoring = Annotated[Protocol, Option(help="`official` gives the shared tasks' scorers' figures.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"spanref {version('spanref')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Compare the ways in which a language model can point at spans of text."""


@app.command()
def evaluate(
    corpus: Corpus,
    generations: Annotated[Path, Argument(help="JSON Lines with id and output.")],
    fmt: FormatName,
    grounder: Grounder = None,
    _: Plugins = None,
    labels: Labels = None,
    protocol: Scoring = "strict",
    window: Window = None,
    texts: Texts = None,
    discontinuous: Gaps = "cover",
    as_json: Json = False,
) -> None:
    """Show the stage at which each prediction was lost."""
    documents = read_corpus(corpus, texts, discontinuous=discontinuous)
    found = scoring_commands.evaluate(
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


@app.command()
def roundtrip(
    corpus: Corpus,
    fmt: FormatName,
    grounder: Grounder = None,
    _: Plugins = None,
    labels: Labels = None,
    window: Window = None,
    texts: Texts = None,
    discontinuous: Gaps = "cover",
    as_json: Json = False,
) -> None:
    """Evaluate the gold targets: the most that a format can score."""
    documents = read_corpus(corpus, texts, discontinuous=discontinuous)
    found = scoring_commands.roundtrip(
        documents, fmt, grounder=grounder, labels=labels, window=window
    )
    grounder = grounder or get_format(fmt).grounder
    print_figures(
        found.as_dict(), as_json, format=fmt, grounder=grounder, labels=labels, window=window
    )


@app.command()
def score(
    corpus: Corpus,
    predictions: Annotated[Path, Argument(help="In any form that a corpus takes; needs no text.")],
    labels: Labels = None,
    protocol: Scoring = "strict",
    texts: Texts = None,
    discontinuous: Gaps = "cover",
    as_json: Json = False,
) -> None:
    """Score predicted spans by exact start, end and label."""
    documents = read_corpus(corpus, texts, discontinuous=discontinuous)
    found = scoring_commands.score(documents, predictions, labels=labels, protocol=protocol)
    print_figures(found.as_dict(), as_json, protocol=protocol, labels=labels)


@app.command()
def compare(
    corpus: Corpus,
    a: Annotated[list[Path], Option("-a", help="One run's predictions; repeatable.")],
    b: Annotated[list[Path], Option("-b", help="The same for the other side.")],
    labels: Labels = None,
    protocol: Scoring = "strict",
    seed: Annotated[int, Option(min=0, help="The seed of the resampling.")] = 13,
    texts: Texts = None,
    discontinuous: Gaps = "cover",
    as_json: Json = False,
) -> None:
    """Test the paired difference in F1, a minus b."""
    documents = read_corpus(corpus, texts, discontinuous=discontinuous)
    found = scoring_commands.compare(documents, a, b, labels=labels, protocol=protocol, seed=seed)
    print_figures(asdict(found), as_json, protocol=protocol, labels=labels, seed=seed)


@app.command()
def audit(
    corpus: Corpus,
    against: Annotated[Path | None, Option(help="Count texts that this corpus also has.")] = None,
    against_texts: Annotated[Path | None, Option(help="As --texts, for --against.")] = None,
    labels: Labels = None,
    texts: Texts = None,
    discontinuous: Gaps = "cover",
    as_json: Json = False,
) -> None:
    """Count a corpus's documents, spans, overlaps and leaks."""
    documents = read_corpus(corpus, texts, discontinuous=discontinuous)
    if against and against.suffix.lower() == ".tsv" and not against_texts:
        raise SpanrefError(f"{against}: give the folder of its .txt files with --against-texts")
    other = read_corpus(against, against_texts) if against else None
    print_figures(asdict(scoring_commands.audit(documents, against=other, labels=labels)), as_json)


class _Notices(logging.Handler):
    """Parts of a study read the same corpora, and each notice is shown once."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._shown:
            self._shown.add(message)
            print("warning: " * (record.levelno >= logging.WARNING) + message, file=sys.stderr)


def main() -> None:
    log = logging.getLogger("spanref")
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)
    try:
        app()
    except (SpanrefError, OSError) as error:
        sys.exit(f"error: {error}")
