"""The command line's `formats` and `formats check`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ...corpora import read_corpus
from ..commands.formats import check_format, list_formats
from .options import Grounder, Json, Labels, Plugins, Texts, Window, example
from .terminal import print_figures, print_table

app = typer.Typer()


@app.callback(invoke_without_command=True, epilog=example("formats --json"))
def formats(context: typer.Context, _: Plugins = None, as_json: Json = False) -> None:
    """List the formats and the grounders that fit each, or check one."""
    if context.invoked_subcommand:
        return
    if as_json:
        print(json.dumps({"formats": list_formats()}))
        return
    rows = [
        [
            str(fmt["name"]),
            str(fmt["grounder"]),
            ", ".join(name for name in fmt["grounders"] if name != fmt["grounder"]),
            str(fmt["description"]),
        ]
        for fmt in list_formats()
    ]
    print_table(["format", "grounder", "also fit", "output"], rows, 4)


@app.command(epilog=example("formats check tsv train.conll"))
def check(
    fmt: Annotated[str, Argument(metavar="FORMAT")],
    corpus: Annotated[
        Path | None, Argument(help="To measure on. Default: a synthetic one.")
    ] = None,
    grounder: Grounder = None,
    _: Plugins = None,
    model: Annotated[str | None, Option(help="Count this model's tokens, not characters.")] = None,
    labels: Labels = None,
    window: Window = None,
    texts: Texts = None,
    as_json: Json = False,
) -> None:
    """Test a format and a grounder, and give their ceiling and cost."""
    documents = read_corpus(corpus, texts) if corpus else None
    found = check_format(
        fmt, documents, grounder=grounder, labels=labels, window=window, model=model
    )
    if as_json:
        print(json.dumps(asdict(found)))
    else:
        rows = [[name, "passed"] for name in found.passed]
        print_table(["", ""], rows + [[k, f"FAILED: {v}"] for k, v in found.faults.items()], 2)
    if found.faults:
        raise typer.Exit(1)
    if not as_json:
        sizes = {"input": found.input_size, "output": found.output_size}
        figures = {f"{name} {found.unit} a document": round(n or 0) for name, n in sizes.items()}
        ceiling = {"ceiling": found.ceiling, "ceiling's precision": found.ceiling_precision}
        print_figures(ceiling | figures, False, corpus=corpus or "synthetic-es")
