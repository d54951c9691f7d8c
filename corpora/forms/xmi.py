"""UIMA's XMI, as INCEpTION and DKPro write it: one document, beside its TypeSystem.xml."""

import io
from typing import Any

from ..errors import SpanrefError, listing
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.extras import optional_library, read_by_a_library
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.markup import root_of, without_entities

_TYPE_SYSTEMS = ("TypeSystem.xml", "typesystem.xml")
_NAMED_ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
_OF_THE_TOOLS = ("uima.", "org.apache.uima.", "de.tudarmstadt.ukp.", "org.dkpro.")


@register_form
class Xmi(Form):
    name = "xmi"

    def recognises(self, file: InputFile) -> bool:
        return root_of(file) == "xmi:XMI"

    def read(self, file: InputFile) -> Source:
        """The library counts characters, where the file counts UTF-16 units."""
        cassis = optional_library("cassis", f"{file.path}: reading XMI", "uima")
        beside = [path for name in _TYPE_SYSTEMS if (path := file.path.with_name(name)).is_file()]
        kind = (
            "XMI" if beside else f"XMI with DKPro's types, and no {_TYPE_SYSTEMS[0]} is beside it"
        )
        source = Source(in_characters=True, options={"fields.spans", "fields.label"})
        with read_by_a_library(file.path, kind):
            if beside:
                types = cassis.load_typesystem(_bytes_of(InputFile(beside[0])))
            else:
                types = cassis.load_dkpro_core_typesystem()
            cas = cassis.load_cas_from_xmi(_bytes_of(file), typesystem=types)
            source.texts[name := file.path.stem] = cas.sofa_string or ""
            for item, label in _labelled(file, _layer(file, cas, types)):
                place = f"{file.path}, annotation {item.xmiID}"
                if label:
                    span = Span(int(item.begin), int(item.end), str(label).strip())
                    source.annotations.append(Annotation(place, name, span, None))
                else:
                    source.leave_out("spans with no label", place)
        return source


def _bytes_of(file: InputFile) -> io.BytesIO:
    return io.BytesIO(without_entities(file).lstrip().encode())


def _layer(file: InputFile, cas: Any, types: Any) -> list[Any]:
    """The named entities, or else the one layer of spans that the project has defined."""
    layers: dict[str, list[Any]] = {}
    for item in cas.select("uima.tcas.Annotation"):
        name = item.type.name
        is_entity = _NAMED_ENTITY in {*_ancestors(item.type)}
        layers.setdefault(_NAMED_ENTITY if is_entity else name, []).append(item)
    if (chosen := file.layout.fields.get("spans")) is not None:
        if not any(chosen in (own.name, own.short_name) for own in types.get_types()):
            raise SpanrefError(f"{file.path}: it has no layer {chosen!r}")
        names = [name for name in layers if chosen in (name, name.rpartition(".")[2])]
    else:
        own = (name for name in layers if not name.startswith(_OF_THE_TOOLS))
        names = [name for name in own if not layers[name][0].type.get_feature("Governor")]
        names += [_NAMED_ENTITY] * (_NAMED_ENTITY in layers)
    if len(names) > 1:
        raise SpanrefError(
            f"{file.path}: it has the layers {listing(names)}. Choose one with "
            f"{file.flag('field')} spans=LAYER."
        )
    return layers[names[0]] if names else []


def _ancestors(kind: Any) -> list[str]:
    return [kind.name, *_ancestors(kind.supertype)] if kind else []


def _labelled(file: InputFile, layer: list[Any]) -> list[tuple[Any, Any]]:
    """By its one feature that is a string, or else by its type."""
    if not layer:
        return []
    kind = layer[0].type
    features = [own.name for own in kind.all_features if own.rangeType.name == "uima.cas.String"]
    if (chosen := file.layout.fields.get("label")) in features:
        features = [chosen]
    elif chosen is None and _NAMED_ENTITY in _ancestors(kind):
        return [
            (item, item.value or (item.type.name != _NAMED_ENTITY and item.type.short_name))
            for item in layer
        ]
    elif chosen is not None or len(features) > 1:
        raise SpanrefError(
            f"{file.path}: {kind.short_name} has the features {listing(features)}. Choose that of "
            f"its label with {file.flag('field')} label=FEATURE."
        )
    return [(item, item.get(features[0]) if features else kind.short_name) for item in layer]
