"""Study files as plain mappings, with `extends` and `parts` followed."""

import json
import os
import re
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ...corpora.errors import SpanrefError, unknown
from ...corpora.files import read_text

Content = dict[str, Any]

_BUILT_IN = Path(__file__).parents[1] / "studies"
# Finished runs under a built-in name. `run` scores them again.
PACKED_STUDIES = {"ncbi-spans": Path(__file__).parents[2] / "packs" / "ncbi-headline"}
# With each alias written out. The largest built-in study has a few hundred.
MOST_VALUES, MOST_DEPTH = 100_000, 50


class Located(str):
    """A key or value that knows where it was written, so that merging files loses no place."""

    place: str
    folder: Path
    is_unquoted: bool = False


def located(text: str, place: str, folder: Path) -> Located:
    value = Located(text)
    value.place, value.folder = place, folder
    return value


def typed(value: Any) -> Any:
    """For a value that no schema types. Unquoted, `false` and `0.5` are no text."""
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(typed, value)]
    if isinstance(value, Located) and value.is_unquoted:
        with suppress(ValueError):
            return json.loads(value.lower())
    return str(value) if isinstance(value, str) else value


def beside_its_file(path: str | Path) -> Path:
    return Path(os.path.abspath(getattr(path, "folder", Path()) / Path(path).expanduser()))


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to type, so the label NO is not False."""

    yaml_implicit_resolvers: ClassVar = {  # pyright: ignore[reportIncompatibleVariableOverride]
        first: [(tag, pattern) for tag, pattern in found if tag.endswith((":null", ":merge"))]
        for first, found in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str, source: Path | str) -> None:
        super().__init__(text)
        self.source, self._depth = source, 0
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        """Refuses what would have no end, or too far a one, once its aliases were followed."""
        is_alias, mark = self.check_event(yaml.AliasEvent), self.peek_event().start_mark
        self._depth += 1
        node: Any = super().compose_node(parent, index) if self._depth <= MOST_DEPTH else None
        self._depth -= 1
        if node and not is_alias:
            inner = node.value if isinstance(node, yaml.CollectionNode) else []
            sizes = [self._sizes[own] for own in chain(*map(_nodes, inner))] or [(0, 0)]
            self._sizes[node] = 1 + sum(n for n, _ in sizes), 1 + max(deep for _, deep in sizes)
        if node and node not in self._sizes:
            problem = "an alias refers to the value that it is in"
        elif not node or self._sizes[node][1] > MOST_DEPTH:
            problem = f"it is nested too deeply: the limit is {MOST_DEPTH} levels"
        elif self._sizes[node][0] > MOST_VALUES:
            problem = (
                f"with its aliases written out, it is over the limit of {MOST_VALUES:,} values"
            )
        else:
            return node
        raise SpanrefError(f"{_place(self.source, mark)}: {problem}")

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key {key.value!r} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node

    def construct_scalar(self, node: Any) -> Located:
        folder = self.source.parent if isinstance(self.source, Path) else Path()
        text, place = super().construct_scalar(node), _place(self.source, node.start_mark)
        if re.search("[\0\ud800-\udfff]", text):
            raise SpanrefError(
                f"{place}: an escape here is no character. Write the character itself."
            )
        value = located(text, place, folder)
        value.is_unquoted = not node.style
        return value


def _nodes(item: Any) -> tuple[yaml.Node, ...]:
    """A list's item, or a mapping's key and value."""
    return item if isinstance(item, tuple) else (item,)


def _place(source: Path | str, mark: Any) -> str:
    return f"{source}, line {mark.line + 1}" if mark and isinstance(source, Path) else str(source)


def parse_yaml(text: str, source: Path | str) -> Any:
    """`source` is the file, or the command-line option, that the text came from."""
    try:
        return _TextLoader(text, source).get_single_data()
    except yaml.MarkedYAMLError as error:
        place = _place(source, error.problem_mark)
        raise SpanrefError(f"{place}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise SpanrefError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None


def read_study(name_or_path: str | Path, reached_from: tuple[Path, ...] = ()) -> Content:
    """Its `name` is always there, and carries the place of errors that belong to no key."""
    path = _locate(name_or_path)
    if path.resolve() in reached_from:
        raise SpanrefError(f"{getattr(name_or_path, 'place', path)}: {path.name} includes itself")
    content = parse_yaml(read_text(path), path)
    if not isinstance(content, dict):
        raise SpanrefError(f"{path}: a study is a mapping with tasks, models and formats")
    name = content.get("name", path.stem)
    content["name"] = located(name, str(path), path.parent) if isinstance(name, str) else name
    return _followed(content, (*reached_from, path.resolve()))


def _followed(content: Content, reached_from: tuple[Path, ...]) -> Content:
    content = dict(content)
    if isinstance(parts := content.get("parts"), list):
        content["parts"] = [_part(part, reached_from) for part in parts]
    if (base := content.pop("extends", None)) is None:
        return content
    if not isinstance(base, str):
        raise SpanrefError(f"{reached_from[-1]}: `extends` takes one built-in name or path")
    inherited = read_study(base, reached_from)
    return merged({key: inherited[key] for key in inherited if key != "name"}, content)


def _part(part: Any, reached_from: tuple[Path, ...]) -> Any:
    if isinstance(part, str):
        return read_study(part, reached_from)
    return _followed(part, reached_from) if isinstance(part, dict) else part


def merged(base: Any, changes: Any) -> Any:
    """Mappings merge and all else is replaced. Null removes a key, and `*` stands for each."""
    if not isinstance(changes, dict):
        return changes
    # A key that is written again is blamed where it was written last.
    latest = {key: key for key in changes}
    result = {latest.get(k, k): v for k, v in base.items()} if isinstance(base, dict) else {}
    if "*" in changes and result:
        result = {key: merged(value, changes["*"]) for key, value in result.items()}
        changes = {key: value for key, value in changes.items() if key != "*"}
    for key, value in changes.items():
        if value is None and key in result:
            del result[key]
        else:
            result[key] = merged(result.get(key), value)
    return result


def source_of_study(name_or_path: str | Path) -> str | Path:
    """The name of a built-in study, or else the file's whole path."""
    path = _locate(name_or_path)
    return path.stem if path.parent == _BUILT_IN else path.resolve()


def _locate(name_or_path: str | Path) -> Path:
    # Files that open with an underscore only hold what built-in studies share.
    built_in = {path.stem: path for path in _BUILT_IN.glob("[!_]*.yaml")}
    if name_or_path in built_in:
        return built_in[str(name_or_path)]
    path = getattr(name_or_path, "folder", Path()) / Path(name_or_path).expanduser()
    if not path.is_file():
        place = f"{name_or_path.place}: " if isinstance(name_or_path, Located) else ""
        if pack := PACKED_STUDIES.get(str(name_or_path)):
            raise SpanrefError(
                f"{place}{name_or_path} is the finished runs of the study {pack.name}, and has no "
                f"settings of its own. `spanref run {name_or_path}` scores them again."
            )
        message = unknown("built-in study", str(name_or_path), [*built_in, *PACKED_STUDIES])
        raise SpanrefError(f"{place}no such file, and {message}")
    return path
