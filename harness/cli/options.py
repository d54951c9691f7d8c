"""Options that commands of several kinds share."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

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
Scoring = Annotated[
    Protocol,
    Option(help="`official` scores as the shared tasks do, and `mentions` as UniversalNER does."),
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
MinConfidence = Annotated[
    float | None, Option(help="Leave out the spans that have less confidence than this.")
]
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


def pairs(option: str, texts: Iterable[str] | None) -> dict[str, str]:
    """A repeated option's values by their names, none of which may come twice."""
    found: dict[str, str] = {}
    for key, value in (pair(option, text) for text in texts or ()):
        if key in found:
            raise SpanrefError(f"{option} {key}: given twice")
        found[key] = value
    return found


def changes_in(texts: list[str] | None) -> dict[str, Any]:
    """The dotted keys of `--set`, and their values."""
    return {key: parse_yaml(text, f"--set {key}") for key, text in pairs("--set", texts).items()}


class Once(TyperCommand):
    """A command that refuses a second value for an option which takes one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = Counter(self.make_parser(ctx).parse_args([*args])[2])
        for option in given:
            is_a_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if given[option] > 1 and not (option.multiple or is_a_switch):
                raise SpanrefError(f"{option.opts[0]}: given twice, and it takes one value")
        return super().parse_args(ctx, args)


def with_options(gather: Callable[..., Any]) -> Callable[[Command], Command]:
    """Gives a command the options of `gather`, whose result it gets as its first argument."""
    shared = inspect.signature(gather).parameters

    def extended(command: Command) -> Command:
        @wraps(command)
        def wrapper(*gathered: Any, **given: Any) -> None:
            command(gather(**{name: given.pop(name) for name in shared}), *gathered, **given)

        _, *specific = inspect.signature(command).parameters.values()
        parameters = [*specific, *shared.values()]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        wrapper.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportAttributeAccessIssue]
        return wrapper

    return extended
