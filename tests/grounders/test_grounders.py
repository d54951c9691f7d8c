"""ordered, nearest and aligned, and the tolerances."""

import json
import random
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spanref.corpora import Document, Query, Span, SpanrefError
from spanref.formats import get_format
from spanref.grounders import Candidate, get_grounder
from spanref.harness import evaluate
from spanref.scorers import Generation


def read(text, output, fmt, grounder, gold=()):
    corpus = [Document("d", text, tuple(Span(*span, "S") for span in gold))]
    return evaluate(corpus, [Generation("d", output)], fmt, grounder=grounder, labels=["S", "E"])


def places(*arguments):
    return [item.span and item.span[:2] for item in read(*arguments).traces[0].candidates]


def listed(*mentions):
    return "\n".join(mention if "\t" in mention else f"{mention}\tS" for mention in mentions)


@pytest.mark.parametrize(
    ("text", "mentions", "expected"),
    [
        ("tos, luego tos, y más tos", ["tos"] * 4, [(0, 3), (11, 14), (22, 25), None]),
        ("sin tos; asma y tos", ["asma", "tos"], [(9, 13), (16, 19)]),
        ("estos y tos", ["tos"], [(8, 11)]),
        ("今天头痛很重", ["头痛"], [(2, 4)]),
        ("dolor torácico leve", ["dolor abdominal"], [None]),
        ("tos seca y tos", ["tos seca", "tos"], [(0, 8), (11, 14)]),
        ("tos seca y asma", ["tos seca", "tos", "asma"], [(0, 8), (0, 3), (11, 15)]),
        ("tos y asma", ["asma", "tos"], [(6, 10), (0, 3)]),
        (
            "tos, gripe, asma, estos",
            ["gripe", "asma", "tos"],
            [(5, 10), (12, 16), (0, 3)],
        ),
        ("tos", ["tos\tE", "tos\tS", "tos\tS"], [(0, 3), (0, 3), None]),
        ("x a y x b y", ["a", "y", "b\tE", "y\tE"], [(2, 3), (4, 5), (8, 9), (10, 11)]),
        ("x a x b x", ["b", "x", "a\tE", "x\tE"], [(6, 7), (8, 9), (2, 3), (4, 5)]),
    ],
)
def test_ordered(text, mentions, expected):
    assert places(text, listed(*mentions), "tsv", "ordered") == expected


WORDS = st.sampled_from(["a", "b", "ab", "a b", "ba"])


@given(st.lists(WORDS, max_size=60), st.lists(st.tuples(st.sampled_from("SE"), WORDS), max_size=60))
def test_ordered_uses_each_occurrence_once_a_label_and_leaves_none_idle(words, items):
    text, candidates = " ".join(words), [Candidate(*item) for item in items]
    found = get_grounder("ordered").ground(Query("d", 0, text, ("S", "E")), candidates, None)
    spans = [(*at, label, m) for (label, m), own in zip(items, found, strict=True) for at in own]
    assert len(set(spans)) == len(spans)
    assert all(text[start:end] == mention for start, end, _, mention in spans)
    most = {item: min(times, text.count(item[1])) for item, times in Counter(items).items()}
    assert Counter(span[2:] for span in spans) == +Counter(most)


def test_ordered_keeps_order_among_many_repeats():
    text = "tos " * 100 + "asma " + "tos " * 100
    assert places(text, listed("tos", "asma", "tos"), "tsv", "ordered") == [
        (0, 3),
        (400, 404),
        (405, 408),
    ]


@pytest.mark.parametrize(
    ("start", "mention", "expected"),
    [
        (9, "tos", (11, 14)),
        (5, "tos", (0, 3)),
        (-4, "tos", (0, 3)),
        (10**30, "tos", (22, 25)),
        (0, "asma", None),
    ],
)
def test_nearest(start, mention, expected):
    item = {"start": start, "end": 0, "text": mention, "label": "S"}
    output = json.dumps({"entities": [item]})
    assert places("tos, luego tos, y más tos", output, "ojson", "nearest") == [expected]


@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        ("Sin tos ayre. Hoy <S>tos</S> y dolor torácico leve.", [(18, 21)]),
        ("Hoy <S>tos</S> y dolor torácico leve.", [(18, 21)]),
        ("Aquí va: Sin <S>tos</S>", [(4, 7)]),
        ("Sin tos ayer. Hoy tos y <S>dolor toracico</S> leve.", [(24, 38)]),
        ("Sin tos ayer. Hoy tos y <S>olor torácic</S> leve.", [(24, 38)]),
        ("Sin tos ayer. Hoy tos y <S>dolor abdominal</S> leve.", [None]),
        ("Sin tos ayer. Hoy tos y dolor torácico leve. Y <S>tos</S>.", [None]),
    ],
)
def test_aligned(copy, expected):
    assert (
        places("Sin tos ayer. Hoy tos y dolor torácico leve.", copy, "tags", "aligned") == expected
    )


@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        (
            "He has <S>anemia</S> of the newborn (AN), then a cold, and <S>AN</S>.",
            [(7, 14), (53, 55)],
        ),
        ("He has <S>anaemia</S> of the newborn, then a cold, and <S>AN</S>.", [(7, 14), (53, 55)]),
        ("He has <S>anaemia</S> of the newborn (<S>AN</S>).", [(7, 14), (31, 33)]),
        (
            "He has anaemia of the newborn (AN), then <S>anaemia</S>, and <S>AN</S>.",
            [None, (53, 55)],
        ),
    ],
    ids=["respelt", "abbreviation dropped", "clause dropped", "earlier mention put in"],
)
def test_aligned_with_the_miscopies_that_a_small_model_makes(copy, expected):
    text = "He has anaemia of the newborn (AN), then a cold, and AN."
    assert places(text, copy, "tags", "aligned") == expected
    assert places(text, copy, "tags", "tag-position") == [None, None]


def test_aligned_does_not_scatter_a_copy_that_was_cut_off():
    chance = random.Random(1)
    text = " ".join(chance.choices(["de", "la", "tos", "con", "sin", "hoy"], k=600))
    start = text.index("tos", 150)
    query = Query("d", 0, text, ("S",))
    copy = get_format("tags").serialise(query, [Span(start, start + 3, "S")])
    assert places(text, "X" + copy[1 : start + 10], "tags", "aligned") == [(start, start + 3)]


@pytest.mark.parametrize(
    ("text", "mention", "tolerance", "expected"),
    [
        ("İİ con TOS", "tos", "case", "TOS"),
        ("en İZMİR", "izmir", "case", "İZMİR"),
        ("la Straße", "STRASSE", "case", "Straße"),
        ("con na\u0301usea\u0301 hoy", "nausea", "accents", "na\u0301usea\u0301"),
        ("y dolor o\u0301seo", "óseo", "unicode", "o\u0301seo"),
        ("ﬁ ﬁebre", "fiebre", "unicode", "ﬁebre"),
        ("mal de “Pott”.", 'de "Pott"', "quotes", "de “Pott”"),
        ("a  cold - season  crop", "cold-season crop", "spacing", "cold - season  crop"),
        ("un B12(baja)", "B12 ( baja )", "spacing", "B12(baja)"),
        ("Samsun'a gitti", "Samsun", "suffix", "Samsun'a"),
    ],
)
def test_each_tolerance_recovers_its_own_case_alone(text, mention, tolerance, expected):
    span = (text.index(expected), text.index(expected) + len(expected))
    assert places(text, listed(mention), "tsv", "ordered") != [span]
    for name in (f"first+{tolerance}", "ordered+tolerant+suffix"):
        found = read(text, listed(mention), "tsv", name, [span]).as_dict()
        assert (found["tp"], found["recovered"], found["recovered_correct"]) == (
            1,
            {tolerance: 1},
            {tolerance: 1},
        )


@pytest.mark.parametrize(
    ("text", "mention"), [("Maße", "mas"), ("a la", "ala"), ("dolor torácico", "dolor abdominal")]
)
def test_what_no_tolerance_grounds(text, mention):
    assert places(text, listed(mention), "tsv", "ordered+tolerant+suffix") == [None]


@pytest.mark.parametrize("grounder", ["count-matched", "ordered"])
def test_a_tolerance_keeps_exact_matches_and_takes_no_place_twice(grounder):
    found = read("Tós y tos", listed("tos", "tos", "tos"), "tsv", f"{grounder}+case+accents")
    assert [item.span and item.span[:2] for item in found.traces[0].candidates] == [
        (6, 9),
        (0, 3),
        None,
    ]
    assert (found.as_dict()["recovered"], found.as_dict()["recovered_correct"]) == (
        {"combined": 1},
        {},
    )


def test_tolerances_serve_references_too():
    item = {"start": 10, "end": 13, "text": "tos", "label": "S"}
    assert places("ß tos ß y TOS", json.dumps({"entities": [item]}), "ojson", "offset+case") == [
        (10, 13)
    ]
    assert places("Sí , con  tos", "Sí, con <S>tos</S>", "tags", "tag-position+spacing") == [
        (10, 13)
    ]


@given(
    st.text("aAáİıßﬁ \u0301'“-.", max_size=12),
    st.text("aAáisSf \u0301'\"-", min_size=1, max_size=4),
)
def test_a_tolerant_match_has_the_letters_of_its_mention(text, mention):
    def letters(text):
        plain = unicodedata.normalize("NFKD", text).casefold().replace("ı", "i")
        return [character for character in plain if character.isalpha()]

    for place in filter(None, places(text, listed(mention), "tsv", "all+tolerant")):
        assert letters(text[slice(*place)]) == letters(mention)


def test_a_mistyped_option_is_refused():
    with pytest.raises(SpanrefError, match="Did you mean 'accents'"):
        read("tos", "", "tsv", "ordered+acents")


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        (["tos", "asma", "tos"], (1, 1)),
        (["asma", "tos", "tos"], (1, 0)),
        (["asma", "gripe"], (0, 0)),
    ],
)
def test_lists_in_order_are_counted(mentions, expected):
    found = read("tos, asma, tos", listed(*mentions), "tsv", "first").as_dict()
    assert (found["lists"], found["lists_in_order"]) == expected
