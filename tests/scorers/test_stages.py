import gc
import json

import pytest
from spanref.corpora import Document, Span, SpanrefError
from spanref.harness import evaluate, list_formats, roundtrip
from spanref.scorers import Generation
from support.paths import TESTS

CASES = [
    json.loads(line) for line in (TESTS / "cases/stages.jsonl").read_text("utf-8").splitlines()
]
FORMATS = [fmt["name"] for fmt in list_formats()]


def one(text, spans, output, fmt, **options):
    document = Document("d", text, tuple(Span(*span) for span in spans))
    return evaluate([document], [Generation("d", output)], fmt, **options)


def marker(boundary, label="S", number=0):
    return f'<{label} data-span="s{number:04}" data-boundary="{boundary}"/>'


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_worked_example(case, cli, write):
    corpus = write("c.jsonl", [{"id": "d", "text": case["text"], "spans": case["spans"]}])
    generations = write("g.jsonl", [{"id": "d", "output": case["output"]}])
    labels = [part for label in case["labels"] for part in ("--label", label)]
    found = cli(
        "evaluate", corpus, generations, "--format", case["format"], *labels, "--json"
    ).json()
    found["routes"] = {route: times for route, times in found["routes"].items() if times}
    assert {key: found[key] for key in case["expect"]} == case["expect"]


@pytest.mark.parametrize("fmt", FORMATS)
@pytest.mark.parametrize(
    "output",
    [
        "[" * 200_000,
        "[" * 50_000 + "]" * 50_000,
        '{"entities":' * 50_000,
        '{"entities":[{"text":"tos","label":["S"],"start":0,"end":3,"occurrence":0},null,[]]}',
        '{"entities":[{"text":"\\ud800","label":"S","start":0,"end":1,"occurrence":0}]}',
        '{"entities":[{"text":"x","label":"S","start":%s,"end":1}]}' % ("9" * 9000),
        '{"entities":[{"text":"x","label":"S","start":1e999,"end":1,"occurrence":%s}]}'
        % ("9" * 99),
        "<" * 100_000,
        "<S " * 50_000,
        marker("start") * 20_000,
        "\x00\ud800\t\t\t\\",
    ],
    ids=range(11),
)
def test_no_output_crashes_the_evaluator(fmt, output):
    assert one("tos", [(0, 3, "S")], output, fmt).as_dict()["fn"] == 1


def test_nan_is_not_json():
    assert (
        one("tos", [(0, 3, "S")], '{"entities":[],"x":NaN}', "mjson").as_dict()["syntax_valid"] == 0
    )


@pytest.mark.parametrize(
    ("output", "valid", "reason"),
    [
        (f"{marker('end')}tos{marker('start')}", 0, "markers are not one start and then one end"),
        (f"{marker('start')}tos{marker('end', 'E')}", 1, "start and end markers differ in label"),
        (f"{marker('start')}{marker('end')}tos", 1, "empty mention"),
        (f"{marker('start', 'X Y')}tos{marker('end', 'X Y')}", 1, "label outside the task"),
    ],
)
def test_bad_markers_are_rejected_with_a_reason(output, valid, reason):
    found = one("tos", [(0, 3, "S")], output, "ixml").as_dict()
    assert (found["syntax_valid"], found["rejections"]) == (valid, {reason: 1})


def test_a_marker_around_added_white_space_does_not_wrap_round():
    found = one("tos", [(0, 3, "S")], f"{marker('start')} tos{marker('end')}", "ixml")
    assert found.routes["absent"] == 1


@pytest.mark.parametrize(
    ("grounder", "starts"),
    [("count-matched", [0, 11]), ("first", [0, 0]), ("all", [0, 11, 22, 0, 11, 22])],
)
def test_string_rules(grounder, starts):
    found = one(
        "tos, luego tos, y más tos", [(0, 3, "S")], "tos\tS\ntos\tS", "tsv", grounder=grounder
    )
    assert [item.span.start for item in found.traces[0].candidates] == starts


def test_count_matching_ignores_the_label():
    found = one("tos y tos", [(0, 3, "S"), (6, 9, "E")], "tos\tS\ntos\tE", "tsv")
    assert found.routes["correct"] == 2


@pytest.mark.parametrize(("mention", "side"), [("b c", "left"), ("a b", "right"), ("b", "both")])
def test_boundary_detail(mention, side):
    [item] = one("a b c", [(0, 5, "S")], f"{mention}\tS", "tsv").traces[0].candidates
    assert (item.route, item.detail) == ("boundary", side)


def test_ungrounded_candidates_count_only_in_the_second_score():
    found = one("tos", [(0, 3, "S")], "tos\tS\nasma\tS", "tsv").as_dict()
    assert (found["precision"], found["precision_with_ungrounded"]) == (1, 0.5)
    assert found["f1_with_ungrounded"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(("protocol", "expected"), [("strict", (1, 1, 0)), ("official", (1, 0, 1))])
def test_protocols(protocol, expected):
    corpus = [Document("twice", "tos", (Span(0, 3, "S"),) * 2), Document("none", "tos")]
    score = evaluate(
        corpus, [Generation(d.id, "tos\tS") for d in corpus], "tsv", protocol=protocol
    ).score
    assert (score.tp, score.fp, score.fn) == expected


TWO_SENTENCES = Document("d", "Con tos. Más tos.", (Span(13, 16, "S"), Span(4, 12, "S")))


def test_windows_map_back_and_gold_that_they_cut_stays_in_the_score():
    found = roundtrip([TWO_SENTENCES], "ojson", window=10).as_dict()
    assert (found["queries"], found["tp"], found["fp"], found["fn"]) == (2, 1, 0, 1)


def test_a_document_passes_only_if_all_its_queries_do():
    second = '{"entities":[{"text":"tos","label":"S"}]}'
    outputs = [Generation("d", "{", "length"), Generation("d", second, query=1)]
    found = evaluate([TWO_SENTENCES], outputs, "mjson", window=10).as_dict()
    keys = (
        "syntax_valid",
        "fully_parsed",
        "partly_parsed",
        "truncated",
        "queries_fully_parsed",
        "tp",
    )
    assert [found[key] for key in keys] == [0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([], "no generation for d$"),
        ([Generation("d", "")] * 2, "more than one generation for d$"),
        ([Generation("d", ""), Generation("x", "")], "unknown documents or queries: x$"),
        ([Generation("d", "", start=0, end=8)], "another window size: d$"),
    ],
)
def test_each_query_needs_exactly_its_generation(outputs, message):
    with pytest.raises(SpanrefError, match=message):
        evaluate([TWO_SENTENCES], outputs, "tsv")


def test_cycle_collection_is_left_as_it_was():
    try:
        for switch, expected in ((gc.disable, False), (gc.enable, True)):
            switch()
            one("tos", [(0, 3, "S")], "tos\tS", "tsv")
            assert gc.isenabled() is expected
    finally:
        gc.enable()
