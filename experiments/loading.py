"""From a built-in name or a YAML file to a checked suite, or a checked site."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..corpora.errors import SpanrefError, prefixed, unknown
from ..corpora.files import read_text
from ..corpora.plugins import load_plugin
from .catalogue import Catalogue
from .files import Content, beside_its_file, parse_yaml, read_study
from .narrowing import Narrowing
from .schema import Parts, Study
from .sections import as_list
from .site_settings import Site
from .suite import Suite, assemble

log = logging.getLogger("spanref")

_SITES = Path(__file__).parent / "sites"


def load_suite(
    name_or_path: str | Path,
    catalogue: Catalogue,
    narrowing: Narrowing | None = None,
) -> Suite:
    narrowing = narrowing or Narrowing()
    content = read_study(name_or_path)
    unmatched: list[str] = []
    suite = _checked(content, catalogue, unmatched)
    # In the file as written, a rule that matches nothing is a mistake. After a change it is not.
    if unmatched:
        raise SpanrefError(unmatched[0])
    if narrowing.models or narrowing.changes:
        suite = _checked(narrowing.replaced(content, suite), catalogue, unmatched)
        for fault in unmatched:
            log.warning(f"after your changes, a rule no longer applies in full: {fault}")
    return replace(narrowing.narrowed(suite), changes=narrowing.described())


def load_site(name_or_path: str | Path | None, suite: Suite) -> Site:
    """The site file, if there is one, under the study's own `slurm` keys."""
    if name_or_path is None:
        return Site().under(suite.slurm)
    built_in = {path.stem: path for path in _SITES.glob("*.yaml")}
    path = built_in.get(str(name_or_path), Path(name_or_path).expanduser())
    if not path.is_file():
        raise SpanrefError(f"no such file, and {unknown('site', str(name_or_path), built_in)}")
    content = parse_yaml(read_text(path), path) or {}
    try:
        return Site.model_validate(content).under(suite.slurm)
    except ValidationError as error:
        raise SpanrefError(_first_fault(error, content, str(path))) from None


def _checked(content: Content, catalogue: Catalogue, unmatched: list[str]) -> Suite:
    file = getattr(content.get("name"), "place", "the study")
    for plugin in as_list(content.get("plugins")):
        if isinstance(plugin, str | Path):
            load_plugin(beside_its_file(plugin))
    try:
        schema = Parts if "parts" in content else Study
        heading = schema.model_validate(content, context=catalogue)
    except ValidationError as error:
        raise SpanrefError(_first_fault(error, content, file)) from None
    members = [_checked(part, catalogue, unmatched) for part in content.get("parts", ())]
    top_level: list[str] = []
    with prefixed(str(file)):
        suite = assemble(heading, members, top_level)
    unmatched += [f"{file}: {fault}" for fault in top_level]
    return suite


def _first_fault(error: ValidationError, content: Content, file: str) -> str:
    fault = error.errors()[0]
    keys = [key for key in fault["loc"] if key != "[key]"]
    message = fault["msg"].removeprefix("Value error, ")
    if not keys and fault["type"] != "unknown_key":
        return f"{file}: {message}"
    if fault["type"] == "unknown_key":
        keys.append(fault.get("ctx", {})["key"])
    elif fault["type"] == "missing":
        message = "this key is required"
    elif fault["type"] != "value_error" and isinstance(fault["input"], str):
        message += f" (found {str(fault['input'])!r})"
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return f"{_place_of(keys, content, file)}: {path.removeprefix('.')}: {message}"


def _place_of(keys: Sequence[str | int], content: Any, place: str) -> str:
    """Where the deepest of `keys` that the content has was written."""
    for key in keys:
        if isinstance(content, dict) and key in content:
            place = getattr(next(written for written in content if written == key), "place", place)
        elif not (isinstance(content, list) and isinstance(key, int)):
            break
        content = content[key]  # pyright: ignore[reportArgumentType, reportCallIssue]
        place = getattr(content, "place", place)
    return place
