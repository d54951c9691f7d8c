"""Where in the output each candidate came from."""

from dataclasses import replace

import pytest
from spanref.corpora import Query, Span
from spanref.formats import get_format
from spanref.formats.pipeline import pipeline_for
from spanref.formats.registry import FORMATS

TEXT = 'Con niño y {tos} y "más" niño, codo o pie.'
SPANS = [Span(4, 8, "AAA"), Span(11, 16, "AAA"), Span(19, 24, "AAA"), Span(25, 29, "AAA")]
QUERY = Query("d", 0, TEXT, ("AAA",), positions=True)


def written(name, output, query=QUERY, options="", gaps=None):
    fmt = get_format(name)
    parsed = pipeline_for(fmt, fmt.grounder + options, gaps=gaps).parse(query, output)
    return [[output[a:b] for a, b in item.position_in_output] for item in parsed.candidates]


@pytest.mark.parametrize("name", FORMATS.names())
def test_a_list_has_its_items_and_a_copy_only_its_markers(name):
    fmt, spans = get_format(name), SPANS[:3] if name == "distinct" else SPANS
    target = fmt.serialise(QUERY, spans)
    stretches = [item.position_in_output for item in fmt.parse(QUERY, target).candidates]
    edges = [edge for own in stretches for stretch in own for edge in stretch]
    assert len(stretches) == len(spans) and edges == sorted(edges)
    for pieces, word in zip(written(name, target), ("niño", "tos", "más", "niño"), strict=False):
        text = "".join(pieces)
        assert (word in text) == ("copy" not in fmt.supplies)
        assert "AAA" in text or name in ("gjson", "uniner", "gpt-ner")


@pytest.mark.parametrize("name", FORMATS.names())
@pytest.mark.parametrize(
    "around", ["  \n{}\n", "<think>{0}</think>\n{0}", "**Sí**, é:\n```json\n{}\n```\nFin."]
)
def test_a_lenient_reading_points_into_the_whole_output(name, around):
    target = get_format(name).serialise(QUERY, SPANS)
    output = around.format(target)
    assert written(name, output, options="+lenient") == written(name, target)
    first = get_format(name).parse_leniently(QUERY, output).candidates[0]
    assert first.position_in_output[0][0] >= output.rindex(target)


@pytest.mark.parametrize(
    ("name", "output", "expected"),
    [
        ("lines", "- **niño** (AAA)\n- *pie* (AAA)", [["- **niño** (AAA)"], ["- *pie* (AAA)"]]),
        ("tsv", "a | b\n--|--\n niño | AAA ", [["niño | AAA"]]),
        ("tsv", 'Son [("niño", "AAA")]', [['"niño", "AAA"']]),
        ("mjson", "[{'text':'pie','label':'AAA'}, {", [["{'text':'pie','label':'AAA"]]),
        ("gjson", '{"AAA": ["AAA", "pie", "co', [['"AAA"'], ['"pie"']]),
        ("gollie", "Ver AAA(span='pie'), AAA(", [["AAA(span='pie'"]]),
        ("instructuie", "Hay\n- AAA: pie.\n- AAA: codo", [["AAA: pie"], ["AAA: codo"]]),
    ],
)
def test_what_is_salvaged_has_its_place(name, output, expected):
    assert written(name, output, options="+lenient") == expected


def test_other_objects_and_lists_do_not_shift_the_items():
    output = '{"x":[{"y":"}"}],"entities":[3,{"a":{},"text":"pie","label":"AAA"}]}'
    assert written("mjson", output) == [['{"a":{},"text":"pie","label":"AAA']]


@pytest.mark.parametrize(
    ("name", "count"), [("brackets", 4), ("ixml", 4), ("tsv", 1), ("ojson", 1)]
)
def test_a_span_with_gaps_has_the_places_of_all_its_parts(name, count):
    query = replace(QUERY, gaps=True)
    target = get_format(name).serialise(query, [Span.of([(25, 29), (38, 41)], "AAA")])
    [pieces] = written(name, target, gaps="keep")
    assert len(pieces) == count
