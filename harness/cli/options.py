"""Options that commands of several kinds share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...corpora import SpanrefError
from ...corpora.plugins import load_plugin
from ...experiments.settings.files import parse_yaml
from ...scorers.counts import Protocol

Command = Callable[..., None]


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
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=YAML", help="Change a key of the study; repeatable."),
]
SourceFree = Annotated[
    bool | None,
    Option(
        "--source-free/--with-source",
        help="Keep all text out of the report, or put all in. Default: all but restricted text.",
        show_default=False,
    ),
]


def example(*commands: str) -> str:
    """The end of a command's help. A line with only a backspace keeps click from rewrapping it."""
    return "\b\nExample:\n" + "\n".join(f"  spanref {command}" for command in commands)


def pair(option: str, text: str) -> tuple[str, str]:
    key, equals, value = (piece.strip() for piece in text.partition("="))
    if not (key and equals and value):
        raise SpanrefError(f"{option} {text}: expected a name, =, and a value")
    return key, value


def changes_in(texts: list[str] | None) -> dict[str, Any]:
    """The dotted keys of `--set`, and their values."""
    changes = {}
    for key, value in (pair("--set", text) for text in texts or ()):
        if key in changes:
            raise SpanrefError(f"--set {key}: given twice")
        changes[key] = parse_yaml(value, f"--set {key}")
    return changes


def with_options(gather: Callable[..., Any]) -> Callable[[Command], Command]:
    """Gives a command the options of `gather`, whose result it gets as its first argument."""
    shared = inspect.signature(gather).parameters

    def extended(command: Command) -> Command:
        @wraps(command)
        def wrapper(**given: Any) -> None:
            command(gather(**{name: given.pop(name) for name in shared}), **given)

        _, *specific = inspect.signature(command).parameters.values()
        parameters = [*specific, *shared.values()]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        wrapper.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportAttributeAccessIssue]
        return wrapper

    return extended
