"""A JSON Schema of study files, made from the models, for completion in an editor.

It knows each key and its type. Only `spanref plan` sees whether the keys fit together.
"""

from collections.abc import Iterable
from typing import Any, ClassVar

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from ...formats.registry import FORMATS
from .catalogue import Catalogue, InCatalogue
from .generation import Decoding
from .imports import ImportedGenerations, ImportedSpans
from .prompts import format_name
from .schema import Study
from .sections import OneOf, ShortForm, as_list
from .training import Training

_TEXT, _COUNT, _NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
# YAML 1.1 takes 1e-4 for text.
_EXPONENT = _TEXT | {"pattern": "^[0-9.]+[eE][-+]?[0-9]+$"}
_KINDS = {str: _TEXT, int: _COUNT, float: {"type": "number"}, list: {"type": "array"}}


class _AsWritten(GenerateJsonSchema):
    """pydantic describes a value after its validators, and a file has it before them."""

    catalogue: ClassVar[Catalogue]

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        spelled_out = super().function_before_schema(schema)
        function = schema["function"]["function"]
        if function is as_list:
            return _any_of(spelled_out, spelled_out["items"])
        if isinstance(function, ShortForm):
            return _any_of(spelled_out, *(_KINDS[kind] for kind in function.kinds))
        return spelled_out

    def function_after_schema(self, schema: Any) -> JsonSchemaValue:
        checked, function = super().function_after_schema(schema), schema["function"]["function"]
        if function is format_name:
            return _suggesting(FORMATS.names())
        if isinstance(function, InCatalogue) and function.field != "engines":
            return {"enum": function.known(self.catalogue)}
        return {"enum": list(function.known)} if isinstance(function, OneOf) else checked

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return _any_of(super().float_schema(schema), _EXPONENT)

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """`null` takes a key away from the study that this one extends."""
        described = super().default_schema(schema)
        default = described.pop("default", {})
        shown = {} if isinstance(default, dict) else {"default": default}
        return _any_of(described, _NULL) | shown

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().dict_schema(schema)
        if isinstance(values := described.get("additionalProperties"), dict):
            described["additionalProperties"] = _any_of(values, _NULL)
        described.pop("propertyNames", None)  # `*` stands for every name.
        return described

    def field_is_required(self, field: Any, total: bool) -> bool:
        return False  # The study that it extends may have it.

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(catalogue: Catalogue) -> dict[str, Any]:
    kinds = catalogue.taggers.names()
    taggers, imports = [*map(catalogue.taggers.get, kinds)], [ImportedGenerations, ImportedSpans]
    references, schema = models_json_schema(
        [(model, "validation") for model in (Study, *taggers, *imports)],
        schema_generator=type("Generator", (_AsWritten,), {"catalogue": catalogue}),
    )

    def one_or_more(models: Iterable[type[BaseModel]], *others: JsonSchemaValue) -> JsonSchemaValue:
        item = _any_of(*(references[model, "validation"] for model in models), *others)
        return _any_of(item, {"type": "array", "items": item}, _NULL)

    sections = {"training": Training, "generation": Decoding}
    settings = [f"{name}.{key}" for name, model in sections.items() for key in model.model_fields]
    factors = {"type": ["object", "null"], "properties": {name: {} for name in settings}}
    # A plug-in's tagger has a kind and keys of its own.
    other_kind = {"required": ["kind"], "properties": {"kind": {"not": {"enum": kinds}}}}
    study = schema["$defs"].pop("Study")
    study["properties"] |= {
        "baselines": one_or_more(taggers, _suggesting(kinds), other_kind | {"type": "object"}),
        "imported": one_or_more(imports),
        "sweep": factors,
        "ablate": factors,
        "extends": _TEXT,
        "parts": {"type": "array", "items": _any_of(_TEXT, {"$ref": "#"})},
    }
    for unused in ("Baseline", "Imported"):
        del schema["$defs"][unused]
    # A docstring is written for those who read the code.
    for definition in (study, *schema["$defs"].values()):
        definition.pop("description", None)
    return {"$schema": _AsWritten.schema_dialect, **study, "title": "A spanref study", **schema}


def _suggesting(names: Iterable[str]) -> JsonSchemaValue:
    """A plug-in may add to them."""
    return _any_of({"enum": list(names)}, _TEXT)


def _any_of(*options: JsonSchemaValue) -> JsonSchemaValue:
    flat: list[JsonSchemaValue] = []
    for option in options:
        inner = option["anyOf"] if option.keys() == {"anyOf"} else [option]
        flat += [choice for choice in inner if choice not in flat]
    return {"anyOf": flat}
