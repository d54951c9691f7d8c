"""A format's parameters, which are the arguments of its `__init__`."""

import inspect
import json
from collections.abc import Mapping
from typing import Any

import yaml
from pydantic import TypeAdapter

from ..corpora.errors import SpanrefError, unknown, validating
from .base import Format


def defaults_of(fmt: Format) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in _declared(fmt).items()}


def checked_parameters(fmt: Format, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not at their defaults, each in its declared type."""
    declared, checked = _declared(fmt), {}
    for name, value in sorted(given.items()):
        if name not in declared:
            fault = unknown("parameter", name, declared) if declared else "it has no parameters"
            raise SpanrefError(f"the format {fmt.name!r}: {fault}")
        default, kind = declared[name].default, declared[name].annotation
        with validating(f"the format {fmt.name!r}: {name}"):
            adapter = TypeAdapter(type(default) if kind is inspect.Parameter.empty else kind)
            value = adapter.validate_python(value)
        if value != default:
            checked[name] = str(value) if isinstance(value, str) else value
    return checked


def variant_of(fmt: Format, parameters: Mapping[str, Any]) -> Format:
    if not (changed := checked_parameters(fmt, parameters)):
        return fmt
    try:
        return type(fmt)(**changed)
    except ValueError as error:
        raise SpanrefError(f"the format {fmt.name!r}: {error}") from None


def spelled(name: str, parameters: Mapping[str, Any] | None) -> str:
    """A variant as `get_format` takes it."""
    return name + json.dumps(parameters, ensure_ascii=False) if parameters else name


def split_name(written: str) -> tuple[str, dict[str, Any]]:
    """`anchored{words: 2}` is the format `anchored`, with that parameter."""
    name, brace, rest = written.partition("{")
    try:
        parameters = yaml.safe_load(brace + rest) or {}
    except yaml.YAMLError:
        parameters = None
    if not isinstance(parameters, dict):
        raise SpanrefError(f"{written}: write parameters as in {name}{{name: value}}")
    return name, {str(key): value for key, value in parameters.items()}


def _declared(fmt: Format) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(type(fmt), eval_str=True).parameters
