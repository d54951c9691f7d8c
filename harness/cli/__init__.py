"""The command line: each command is a thin call of a function of `spanref.harness`."""

import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer
from typer import Option

from ...corpora.errors import SpanrefError, log
from . import corpora, extract, formats, init, results, scoring, store, studies
from .options import Once, example

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(init.app)
app.add_typer(studies.app)
app.add_typer(results.app)
app.add_typer(scoring.app)
app.add_typer(store.app)
app.add_typer(extract.app)
app.add_typer(corpora.app)
app.add_typer(formats.app, name="formats")
for _group in app.registered_groups:
    for _command in getattr(_group.typer_instance, "registered_commands", ()):
        _command.cls = Once


def _print_version(asked: bool) -> None:
    if asked:
        print(f"spanref {version('spanref')}")
        raise typer.Exit


@app.callback(epilog=example("init train.conll test.conll", "run study.yaml"))
def _options(
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Compare the ways in which a language model can point at spans of text."""


class _Notices(logging.Handler):
    """Parts of a study read the same corpora, and each notice is shown once."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._shown:
            self._shown.add(message)
            prefix = "warning: " if record.levelno >= logging.WARNING else ""
            print(prefix + message, file=sys.stderr)


def main() -> None:
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)
    try:
        app()
    except (SpanrefError, OSError) as error:
        sys.exit(f"error: {error}")
