"""Faults that are planted in each format's targets come back as fates and as lost F1."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
from spanref.corpora import Document, Query, Span
from spanref.formats import get_format
from spanref.formats.registry import FORMATS
from spanref.harness import convert, evaluate, roundtrip
from spanref.scorers import Generation
from spanref.scorers.fates import FATES, STAGES
from spanref.scorers.stages import evaluate_spans, gold_generations
from support.notes import marked

LABELS = ("AA", "BB")
EVERY_FORMAT = pytest.mark.parametrize("fmt", FORMATS.names())


def document(chance, name="d"):
    """Ten words that are all different, of which every other is a mention."""
    words = [f"w{number}x" for number in chance.sample(range(100, 999), 10)]
    labels = [*LABELS, *chance.choices(LABELS, k=3)]
    pieces = [(word, labels[n // 2]) if n % 2 else word for n, word in enumerate(words)]
    return marked(name, *(own for piece in pieces for own in (piece, " ")), "end.")


def targets(fmt, written, window=None):
    return gold_generations(written, get_format(fmt), LABELS, window)


def diagnosis(gold, generations, fmt, **options):
    found = evaluate(gold, generations, fmt, labels=LABELS, **options).as_dict()
    assert sum(found["fates"].values()) == found["gold"]
    assert found["f1"] + sum(found["f1_lost"].values()) == pytest.approx(1)
    assert min(found["f1_lost"].values()) >= 0
    fates = {fate: count for fate, count in found["fates"].items() if count}
    return fates, {stage: share for stage, share in found["f1_lost"].items() if share}


@EVERY_FORMAT
@pytest.mark.parametrize("window", [None, 30])
def test_a_models_own_mistakes(fmt, window):
    chance = random.Random(fmt)
    gold, written, planted = [document(chance, n) for n in range(12)], [], Counter()
    for own in gold:
        spans = []
        for span in own.spans:
            fate = chance.choice(["found", "found", "wrong_label", "boundary", "missed"])
            other = LABELS[span.label == LABELS[0]]
            wrong = {
                "wrong_label": span._replace(label=other),
                "boundary": span._replace(end=span.end + 6),
            }
            # `wjson` counts whole words, so a boundary moves by one, and never out of its window.
            if fate == "boundary" and (window or span == own.spans[-1]):
                fate = "found"
            spans += [] if fate == "missed" else [wrong.get(fate, span)]
            planted[fate] += 1
        spurious = [Span(0, 5, "AA")] * (chance.random() < 0.5)
        planted["spurious"] += len(spurious)
        written.append(replace(own, spans=(*spurious, *spans)))
    fates, lost = diagnosis(gold, targets(fmt, written, window), fmt, window=window)
    extra = planted.pop("spurious")
    assert fates == planted
    tp, labels, boundaries = planted["found"], planted["wrong_label"], planted["boundary"]
    before, after = 60 + tp + labels + boundaries + extra, tp + labels + boundaries
    expected = {
        "labels": 2 * labels / before,
        "boundaries": 2 * boundaries / before,
        "spurious": 2 * after / (60 + after) - 2 * after / before,
        "missed": 1 - 2 * after / (60 + after),
    }
    assert lost == pytest.approx({stage: share for stage, share in expected.items() if share})


# In `instructuie` a mention comes last, so one that is cut is still an item.
@pytest.mark.parametrize("fmt", [name for name in FORMATS.names() if name != "instructuie"])
def test_an_output_that_is_cut_anywhere_misses_nothing(fmt):
    gold = [document(random.Random(fmt))]
    first, *others = targets(fmt, gold)
    seen = Counter()
    for length in range(len(first.output)):
        cut = replace(first, output=first.output[:length], finish_reason="length")
        fates, lost = diagnosis(gold, [cut, *others], fmt)
        assert lost.keys() <= {"parsing", "grounding", "limit"}, cut.output
        seen.update(fates)
    assert seen["cut_off"] > 0


@EVERY_FORMAT
def test_gold_that_was_passed_over_before_the_cut_is_missed(fmt):
    gold = marked(
        "d", "One ", ("alpha", "AA"), " two ", ("beta", "AA"), " three four five ", ("gamma", "AA")
    )
    first, *others = targets(fmt, [replace(gold, spans=gold.spans[1:])])
    end = first.output.rindex("five" if "copy" in get_format(fmt).supplies else "gamma")
    fates, _ = diagnosis(
        [gold], [replace(first, output=first.output[:end], finish_reason="length"), *others], fmt
    )
    assert (fates["missed"], fates["cut_off"]) == (1, 1)


@EVERY_FORMAT
@pytest.mark.parametrize("wrapping", ["```\n{}\n```", "Here it is:\n{}", "{}<|im_end|>"])
def test_a_wrapped_answer_is_never_the_models_miss(fmt, wrapping):
    gold = [document(random.Random(n), n) for n in range(3)]
    wrapped = [replace(g, output=wrapping.format(g.output)) for g in targets(fmt, gold)]
    _, lost = diagnosis(gold, wrapped, fmt)
    assert lost.keys() <= {"grounding" if "copy" in get_format(fmt).supplies else "parsing"}


@pytest.mark.parametrize(
    "fmt", [name for name in FORMATS.names() if name not in ("gpt-ner", "uniner", "gollie")]
)
def test_a_label_in_another_case_is_lost_in_parsing(fmt):
    gold = [document(random.Random(fmt))]
    [target] = targets(fmt, gold)
    fates, lost = diagnosis(gold, [replace(target, output=target.output.replace("BB", "bb"))], fmt)
    assert fates["unparsed"] == sum(span.label == "BB" for span in gold[0].spans)
    assert lost.keys() == {"parsing"}


GOLD = marked("d", "no tos, ", ("tos", "AA"), " y ", ("asma", "BB"), ".")
IXML = get_format("ixml").serialise(Query("d", 0, GOLD.text, LABELS), GOLD.spans)


def entities(*items):
    return json.dumps(
        {
            "entities": [
                {"text": "asma", "label": "BB", "start": 14, "end": 18, "occurrence": 0},
                *items,
            ]
        }
    )


@pytest.mark.parametrize(
    ("fmt", "output", "fates"),
    [
        ("tsv", "tos\tAA\nasma\tBB", {"found": 1, "misplaced": 1}),
        ("tsv", "tos AA\nasma: BB", {"unparsed": 2}),
        ("tsv", "la tos es AA\nasma\tBB", {"found": 1, "missed": 1}),
        ("tsv", "tos\tCC\nasma\tBB", {"found": 1, "missed": 1}),
        (
            "ojson",
            entities({"text": "tos", "label": "AA", "start": 9, "end": 12}),
            {"found": 1, "misplaced": 1},
        ),
        ("ojson", entities({"text": "tos", "label": "AA"}), {"found": 1, "unparsed": 1}),
        (
            "occjson",
            entities({"text": "tos", "label": "AA", "occurrence": 5}),
            {"found": 1, "misplaced": 1},
        ),
        (
            "mjson",
            '{"entities":[{"text":"tos" "label":"AA"},{"text":"asma","label":"BB"}]}',
            {"unparsed": 2},
        ),
        ("tags", "no tos, <AA>tos y <BB>asma</BB>.", {"found": 1, "unparsed": 1}),
        ("tags", "no tos, tos y <BB>asma</AA>.", {"missed": 1, "unparsed": 1}),
        ("tags", "No tos, <AA>tos</AA> y asma.", {"missed": 1, "misplaced": 1}),
        ("brackets", "no tos, tos | AA] y [asma | BB].", {"found": 1, "unparsed": 1}),
        ("ixml", IXML.replace("s0001", "s0000"), {"unparsed": 2}),
    ],
)
def test_a_formats_own_faults(fmt, output, fates):
    found, lost = diagnosis([GOLD], [Generation("d", output)], fmt)
    assert found == fates
    assert ("grounding" in lost, "parsing" in lost) == ("misplaced" in fates, "unparsed" in fates)
    assert "spurious" not in lost


def test_one_item_accounts_for_one_gold_span():
    gold = marked("d", ("tos", "AA"), " y ", ("tos", "AA"))
    assert diagnosis([gold], [Generation("d", "tos AA")], "tsv")[0] == {"unparsed": 1, "missed": 1}
    assert diagnosis([gold], [Generation("d", "tos y tos\tAA")], "tsv")[0] == {
        "boundary": 1,
        "missed": 1,
    }


def test_a_loop_is_not_taken_for_the_text_that_it_never_reached():
    gold = marked(
        "d", "He has ", ("flu", "AA"), " today. Nobody else at home ever had ", ("flu", "AA")
    )
    looped = Generation("d", "He has [flu | AA] today. " * 9, "length")
    assert diagnosis([gold], [looped], "brackets", grounder="aligned")[0] == {
        "found": 1,
        "cut_off": 1,
    }


def test_what_a_perfect_model_loses_is_the_grounders_and_is_counted_apart():
    for fmt, inexpressible in (("tsv", 1), ("distinct", 0)):
        found = roundtrip([GOLD], fmt).as_dict()
        assert found["f1_lost"]["grounding"] == pytest.approx(1 - found["f1"]) != 0
        assert found["inexpressible"] == inexpressible


def test_the_shares_add_up_under_the_official_protocol():
    gold = [replace(GOLD, spans=GOLD.spans * 2), Document("e", "tos")]
    answers = [Generation("d", "tos\tAA\nasma\tBB"), Generation("e", "tos\tAA")]
    _, lost = diagnosis(gold, answers, "tsv", protocol="official")
    assert lost == pytest.approx({"grounding": 2 / 3 - 1 / 3, "missed": 1 / 3})


def test_spans_without_an_output_have_only_the_later_stages():
    found = evaluate_spans([GOLD], {"d": [Span(3, 6, "AA")]}, "strict")
    assert [stage for stage, share in found.f1_lost.items() if share is None] == [*STAGES[:3]]
    assert (found.fates["missed"], found.fates["misplaced"]) == (2, None)


def test_the_command_prints_them(cli, write, tmp_path):
    convert([GOLD], tmp_path / "gold.jsonl")
    answers = write("a.jsonl", [{"id": "d", "output": "asma BB"}])
    found = cli("evaluate", tmp_path / "gold.jsonl", answers, "--format", "tsv", "--json").json()
    assert ([*found["fates"]], [*found["f1_lost"]], found["inexpressible"]) == (
        [fate for fate in FATES if fate != "doubted"],
        [stage for stage in STAGES if stage != "threshold"],
        1,
    )
