"""The command line's `audit`, `convert`, `export` and `baseline`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ... import harness
from ...corpora import SpanrefError
from ...corpora.errors import listing, log
from ...corpora.jsonl import predictions_as_jsonl
from ...corpora.text.tags import Scheme
from ...corpora.writing import Target
from ..commands.convert import check_new_file
from ..commands.export import Exported
from ..store.files import write_atomically
from .options import Corpus, Json, Labels, Plugins, Scoring, changes_in, example, pairs
from .reading_options import Reading, with_reading_options
from .terminal import print_figures

app = typer.Typer()

Out = Annotated[Path, Argument(help="A new file, or with no suffix a brat folder.")]
To = Annotated[Target | None, Option(help="Default: by the suffix of OUT.")]
OutScheme = Annotated[Scheme, Option(help="The tags of a CoNLL file that is written.")]


@app.command(epilog=example("audit test.conll --against train.conll"))
@with_reading_options
def audit(
    reading: Reading,
    corpus: Corpus,
    against: Annotated[Path | None, Option(help="Count what this corpus also has.")] = None,
    against_texts: Annotated[Path | None, Option(help="As --texts, for --against.")] = None,
    against_split: Annotated[str | None, Option(help="As --split, for --against.")] = None,
    against_form: Annotated[str | None, Option(help="As --form, for --against.")] = None,
    labels: Labels = None,
    examples: Annotated[bool, Option("--examples", help="Also quote some mentions.")] = False,
    as_json: Json = False,
) -> None:
    """Count a corpus's spans, overlaps, doubtful mentions, duplicates and leaks."""
    for_other = against_texts, against_split, against_form
    if against:
        read, other = reading.two_corpora(corpus, against, "against", *for_other)
        how = read.how | {"against_read_as": _in_words(other.how)}
    elif any(for_other):
        raise SpanrefError("--against-texts, --against-split and --against-form need --against")
    else:
        read, other = reading.described(corpus), None
        how = read.how
    others = other.documents if other else None
    found = asdict(harness.audit(read.documents, against=others, labels=labels))
    if not examples:  # Figures alone can be shared, whatever the corpus's licence.
        del found["examples"]
    print_figures(how | found, as_json)


@app.command(epilog=example("convert train.conll train.jsonl"))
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
    documents, how, *_ = reading.described(corpus)
    log.info(f"Read {corpus} as {_in_words(how)}.")
    harness.convert(documents, out, to=to, labels=labels, scheme=out_scheme)


@app.command(epilog=example("export spanref-out/study spans.jsonl --only format=tsv"))
def export(
    folder: Annotated[Path, Argument(help="The --out folder of a study.")],
    out: Out,
    only: Annotated[
        list[str] | None, Option(metavar="AXIS=VALUE", help="Which of its runs; repeatable.")
    ] = None,
    to: Annotated[Exported | None, Option(help="Default: by the suffix of OUT.")] = None,
    out_scheme: OutScheme = "iob2",
    _: Plugins = None,
) -> None:
    """Write a run's predictions as a corpus or a submission, or write its adapter."""
    chosen = pairs("--only", only)
    harness.export(folder, out, only=chosen, to=to, scheme=out_scheme)


@app.command(epilog=example("baseline crf train.conll test.conll"))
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
    test_form: Annotated[str | None, Option(help="As --form, for TEST.")] = None,
    as_json: Json = False,
) -> None:
    """Train a tagger on one corpus, and score it on another."""
    if out:
        check_new_file(out)
    settings = changes_in(changes)
    taught, scored = reading.two_corpora(train, test, "test", test_texts, test_split, test_form)
    found = harness.baseline(
        kind,
        taught.documents,
        scored.documents,
        settings=settings,
        seed=seed,
        labels=labels,
        protocol=protocol,
    )
    if out:
        write_atomically(out, predictions_as_jsonl(found.predictions))
    print_figures(found.as_dict(), as_json, baseline=kind, protocol=protocol, labels=labels)


def _in_words(how: Mapping[str, Any]) -> str:
    parts = [how["form"]]
    if how["columns"]:
        parts.append("columns: " + listing(f"{role}={at}" for role, at in how["columns"].items()))
    if "scheme" in how:
        parts.append(f"scheme: {how['scheme']}")
    left_out = listing(f"{kind} ({count})" for kind, count in how["left_out"].items())
    return "; ".join([*parts, f"left out: {left_out or 'nothing'}"])
