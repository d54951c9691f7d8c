"""Options that commands of several kinds share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...corpora import SpanrefError
from ...corpora.plugins import load_plugin
from ...scorers.counts import Protocol


def _load(paths: list[Path] | None) -> None:
    for path in paths or ():
        load_plugin(path)


Corpus = Annotated[
    Path, Argument(help="JSON, CoNLL, a brat folder, a dataset, or a table with --texts.")
]
Scoring = Annotated[Protocol, Option(help="`official` gives the shared tasks' scorers' figures.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Window = Annotated[
    int | None, Option(min=1, help="Cut documents into at most this many characters.")
]
Texts = Annotated[Path | None, Option(help="The folder of .txt files for a table of spans.")]
Labels = Annotated[
    list[str] | None,
    Option("--label", help="A label of the task; repeatable. Default: the corpus's."),
]
Grounder = Annotated[
    str | None,
    Option(help="With any options, as in ordered+case+lenient. Default: the format's own."),
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", callback=_load, help="A Python file that adds to spanref; repeatable."),
]
Data = Annotated[
    list[Path] | None,
    Option(help="A folder with built-in corpora below it; repeatable. Default: spanref-data."),
]
Only = Annotated[
    list[str] | None,
    Option(metavar="AXIS=A,B", help="Keep only these values, as in seed=13; repeatable."),
]


def pair(option: str, text: str) -> tuple[str, str]:
    key, equals, value = (piece.strip() for piece in text.partition("="))
    if not (key and equals and value):
        raise SpanrefError(f"{option} {text}: expected a name, =, and a value")
    return key, value
