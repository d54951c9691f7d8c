"""The command line's `extract`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ... import harness
from ...experiments.settings.prompts import Language
from ..commands.convert import check_new_file
from ..store.files import write_atomically
from .options import Data, Grounder, MinConfidence, Plugins, Window, example, pairs

app = typer.Typer()


@app.command(epilog=example("extract note.txt --run spanref-out/study --only format=tsv"))
def extract(
    files: Annotated[list[Path], Argument(help="Text files, or folders of .txt files.")],
    run: Annotated[
        Path | None, Option(help="The --out folder of a study, or an exported adapter.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="AXIS=VALUE", help="Which of its runs; repeatable.")
    ] = None,
    data: Data = None,
    model: Annotated[str | None, Option(help="Prompt this model instead.")] = None,
    server: Annotated[str | None, Option(help="The OpenAI-compatible server that has it.")] = None,
    labels: Annotated[
        list[str] | None, Option("--label", metavar="NAME[=DEFINITION]", help="Repeatable.")
    ] = None,
    fmt: Annotated[str | None, Option("--format", help="Default: mjson.")] = None,
    examples: Annotated[Path | None, Option(help="A corpus to draw three examples from.")] = None,
    language: Annotated[Language | None, Option(help="Of the prompt. Default: the texts'.")] = None,
    grounder: Grounder = None,
    constraint: Annotated[str | None, Option(help="none, syntax, source or forward.")] = None,
    window: Window = None,
    max_new_tokens: Annotated[int | None, Option(min=1, help="The limit for each query.")] = None,
    min_confidence: MinConfidence = None,
    _: Plugins = None,
    out: Annotated[Path | None, Option(help="A new file. Default: standard output.")] = None,
) -> None:
    """Find spans in new texts, and write them as a JSON Lines corpus."""
    if out:
        check_new_file(out)
    found = harness.extract(
        files,
        run=run,
        only=pairs("--only", only),
        data=data,
        model=model,
        server=server,
        format=fmt,
        labels=dict.fromkeys(text.partition("=")[0].strip() for text in labels or ())
        | pairs("--label", (text for text in labels or () if "=" in text)),
        examples=examples,
        language=language,
        grounder=grounder,
        constraint=constraint,
        window=window,
        max_new_tokens=max_new_tokens,
        min_confidence=min_confidence,
    )
    lines = "".join(json.dumps(item.as_dict(), ensure_ascii=False) + "\n" for item in found)
    if out:
        write_atomically(out, lines)
    else:
        typer.echo(lines.encode(), nl=False)
