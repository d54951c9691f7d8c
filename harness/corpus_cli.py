"""The command line's `audit`, `convert` and `baseline`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from ..corpora import Conll, Document, SpanrefError, read_corpus
from ..corpora.jsonl import predictions_as_jsonl
from ..corpora.reading import is_conll, tagging_of
from ..corpora.tags import Scheme
from ..experiments.files import parse_yaml
from . import baselines, converting, scoring_commands
from .options import (
    ByDocument,
    Corpus,
    Gaps,
    Json,
    Labels,
    Scoring,
    TagColumn,
    TagDecoding,
    TagScheme,
    Texts,
    pair,
)
from .store import write_atomically
from .terminal import print_figures

app = typer.Typer()


@app.command()
def audit(
    corpus: Corpus,
    against: Annotated[Path | None, Option(help="Count what this corpus also has.")] = None,
    against_texts: Annotated[Path | None, Option(help="As --texts, for --against.")] = None,
    labels: Labels = None,
    texts: Texts = None,
    discontinuous: Gaps = "cover",
    decoding: TagDecoding = "lenient",
    scheme: TagScheme = None,
    tag_column: TagColumn = None,
    by_document: ByDocument = False,
    examples: Annotated[bool, Option("--examples", help="Also quote some mentions.")] = False,
    as_json: Json = False,
) -> None:
    """Count a corpus's spans, overlaps, doubtful mentions, duplicates and leaks."""
    conll = Conll(decoding, scheme, tag_column, by_document)
    documents = read_corpus(corpus, texts, discontinuous=discontinuous, conll=conll)
    other = _second(against, against_texts, "--against-texts", conll) if against else None
    found = asdict(scoring_commands.audit(documents, against=other, labels=labels))
    if not examples:  # Figures alone can be shared, whatever the corpus's licence.
        del found["examples"]
    print_figures(found | tagging_of(corpus, conll), as_json)


@app.command()
def convert(
    corpus: Corpus,
    out: Annotated[Path, Argument(help="A new .jsonl or .conll file.")],
    out_scheme: Annotated[Scheme, Option(help="The tags of a .conll file.")] = "iob2",
    texts: Texts = None,
    discontinuous: Gaps = "cover",
    decoding: TagDecoding = "lenient",
    scheme: TagScheme = None,
    tag_column: TagColumn = None,
    by_document: ByDocument = False,
) -> None:
    """Write a corpus in another form."""
    conll = Conll(decoding, scheme, tag_column, by_document)
    documents = read_corpus(corpus, texts, discontinuous=discontinuous, conll=conll)
    converting.convert(documents, out, scheme=out_scheme)


@app.command()
def baseline(
    kind: Literal["gazetteer", "crf", "encoder"],
    train: Corpus,
    test: Corpus,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A key of the baseline; repeatable."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="The encoder's seed.")] = 13,
    labels: Labels = None,
    protocol: Scoring = "strict",
    out: Annotated[Path | None, Option(help="A new .jsonl file for the predictions.")] = None,
    texts: Annotated[Path | None, Option(help="The .txt files of a TSV as TRAIN.")] = None,
    test_texts: Annotated[Path | None, Option(help="The .txt files of a TSV as TEST.")] = None,
    discontinuous: Gaps = "cover",
    decoding: TagDecoding = "lenient",
    scheme: TagScheme = None,
    tag_column: TagColumn = None,
    by_document: ByDocument = False,
    as_json: Json = False,
) -> None:
    """Train a tagger on one corpus, and score it on another."""
    if out:
        converting.check_new_file(out, [".jsonl"])
    conll = Conll(decoding, scheme, tag_column, by_document)
    settings = dict(pair("--set", text) for text in changes or ())
    found = baselines.baseline(
        kind,
        read_corpus(train, texts, discontinuous=discontinuous, conll=conll),
        _second(test, test_texts, "--test-texts", conll, discontinuous),
        settings={key: parse_yaml(value, f"--set {key}") for key, value in settings.items()},
        seed=seed,
        labels=labels,
        protocol=protocol,
    )
    if out:
        write_atomically(out, predictions_as_jsonl(found.predictions))
    print_figures(found.as_dict(), as_json, baseline=kind, protocol=protocol, labels=labels)


def _second(
    path: Path, texts: Path | None, option: str, conll: Conll, discontinuous: Gaps = "cover"
) -> list[Document]:
    if path.is_file() and path.suffix.lower() == ".tsv" and not (texts or is_conll(path)):
        raise SpanrefError(f"{path}: give the folder of its .txt files with {option}")
    return read_corpus(path, texts, discontinuous=discontinuous, conll=conll)
