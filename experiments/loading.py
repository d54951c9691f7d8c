"""From a built-in name or a YAML file to a checked study."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from ..corpora.errors import SpanrefError, unknown
from ..corpora.files import read_text
from .contrasts import contrasts_of
from .schema import Study

_BUILT_IN = Path(__file__).parent / "studies"


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to type, so the label NO is not False."""

    yaml_implicit_resolvers: ClassVar = {  # pyright: ignore[reportIncompatibleVariableOverride]
        first: [(tag, pattern) for tag, pattern in found if tag.endswith((":null", ":merge"))]
        for first, found in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key {key.value!r} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def load_study(name_or_path: str | Path, engines: Collection[str] | None = None) -> Study:
    """Paths in the file are relative to it. `engines` are the names that it may choose from."""
    path = _locate(name_or_path)
    text = read_text(path)
    try:
        content = yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SpanrefError(f"{path}{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise SpanrefError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(content, dict):
        raise SpanrefError(f"{path}: a study is a mapping with tasks, models and formats")
    try:
        context = {"folder": path.parent, "engines": engines}
        study = Study.model_validate({"name": path.stem, **content}, context=context)
        contrasts_of(study)
    except ValidationError as error:
        raise SpanrefError(_first_fault(error, path, text)) from None
    except SpanrefError as error:
        raise SpanrefError(f"{path}: {error}") from None
    return study


def _locate(name_or_path: str | Path) -> Path:
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.yaml")}
    if name_or_path in built_in:
        return built_in[str(name_or_path)]
    path = Path(name_or_path)
    if not path.is_file():
        raise SpanrefError(f"no such file, and {unknown('built-in study', str(path), built_in)}")
    return path


def _first_fault(error: ValidationError, path: Path, text: str) -> str:
    fault = error.errors()[0]
    keys = [key for key in fault["loc"] if key != "[key]"]
    message = fault["msg"].removeprefix("Value error, ")
    if not keys and fault["type"] != "unknown_key":
        return f"{path}: {message}"
    if fault["type"] == "unknown_key":
        keys.append(fault.get("ctx", {})["key"])
    elif fault["type"] == "missing":
        message = "this key is required"
    elif fault["type"] != "value_error" and isinstance(fault["input"], str):
        message += f" (found {fault['input']!r})"
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return f"{path}, line {_line_of(keys, text)}: {place.removeprefix('.')}: {message}"


def _line_of(keys: Sequence[str | int], text: str) -> int:
    """The line of the deepest of `keys` that the file has."""
    node, line = yaml.compose(text, _TextLoader), 0
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            found = [pair for pair in node.value if pair[0].value == key]
        elif isinstance(node, yaml.SequenceNode):
            found = [(item, item) for number, item in enumerate(node.value) if number == key]
        else:
            found = []
        if not found:
            break
        line, node = found[0][0].start_mark.line, found[0][1]
    return line + 1
