"""The command line's `init` and `schema`."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ... import harness
from ...corpora import SpanrefError
from ...corpora.reading import ReadCorpus
from ...experiments.settings.prompts import Language
from ..commands.init import SMALL_MODEL
from .options import Corpus, Plugins, example
from .reading_options import Reading, with_reading_options

app = typer.Typer()


@app.command(epilog=example("init train.conll test.conll"))
@with_reading_options
def init(
    reading: Reading,
    train: Corpus,
    test: Annotated[Path | None, Argument(help="Without it, development data is scored.")] = None,
    out: Annotated[Path, Option(help="A new file.")] = Path("study.yaml"),
    model: Annotated[str, Option(help="A hub id or a folder.")] = SMALL_MODEL,
    language: Annotated[
        Language | None, Option(help="Of the instructions. Default: es for Spanish texts, else en.")
    ] = None,
    test_texts: Annotated[Path | None, Option(help="As --texts, for TEST.")] = None,
    test_split: Annotated[str | None, Option(help="As --split, for TEST.")] = None,
    test_form: Annotated[str | None, Option(help="As --form, for TEST.")] = None,
) -> None:
    """Write a commented study for your own corpus."""
    if test:
        first, second = reading.two_corpora(train, test, "test", test_texts, test_split, test_form)
        apart = {"path": test, "texts": test_texts, "split": test_split, "form": test_form}
        tested = _options_used(reading, second) | apart
    elif test_texts or test_split or test_form:
        raise SpanrefError("--test-texts, --test-split and --test-form need a test set")
    else:
        first, tested = reading.described(train), None
    layout = reading.layout
    apart = {"path": train, "texts": reading.texts, "split": layout.split, "form": layout.form}
    trained = _options_used(reading, first) | apart
    harness.init_study(
        trained, tested, out=out, rename=layout.rename, model=model, language=language
    )
    print(f"Wrote {out}. Read it, and then try `spanref plan {shlex.quote(str(out))}`.")


def _options_used(reading: Reading, read: ReadCorpus) -> dict[str, Any]:
    """A study refuses an option that has no effect on its file."""
    given = reading.layout.given()
    used = {name: value for name, value in given.items() if name in read.options - {"rename"}}
    fields = {name.partition(".")[2]: used.pop(name) for name in [*used] if "." in name}
    return used | {"fields": fields}


@app.command(epilog=example("schema > spanref.schema.json"))
def schema(_: Plugins = None) -> None:
    """Print the JSON Schema of study files, for completion in an editor."""
    print(json.dumps(harness.study_schema(), indent=1))
