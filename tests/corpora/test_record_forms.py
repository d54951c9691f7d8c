"""The JSON of annotation tools and models, and the check of offsets against word edges."""

import json
import re

import pytest
from spanref.corpora import Document, Layout, Span, SpanrefError, read_builtin, read_corpus
from spanref.corpora.jsonl import as_jsonl
from spanref.harness import score
from support.corpora import BOTH, TEXT, mentions

WORDS, TAGS = ["Orla", "Venn", "left", "Brindle", "."], ["B-PER", "I-PER", "O", "B-LOC", "O"]
TRIPLES = [[0, 9, "PER"], [15, 22, "LOC"]]
SPANS = [{"start": start, "end": end, "label": label} for start, end, label in TRIPLES]
OFFSETS = [{"start_offset": start, "end_offset": end, "label": x} for start, end, x in TRIPLES]
GOLD = [Document("1", TEXT, tuple(Span(*triple) for triple in TRIPLES))]
PAIR = [TEXT, {"entities": TRIPLES}]


@pytest.fixture
def read(write):
    return lambda content, **layout: read_corpus(write("a.json", content), layout=Layout(**layout))


@pytest.mark.parametrize(
    "content",
    [
        [{"id": 1, "data": TEXT, "label": TRIPLES}],
        [{"id": 1, "text": TEXT, "annotations": OFFSETS, "meta": {}}],
        [{"text": TEXT, "label": [], "entities": OFFSETS}],
        [{"text": TEXT, "spans": [], "label": ["news"], "entities": SPANS}],
        [{"text": TEXT, "spans": [], "ents": SPANS}],
        [{"text": TEXT, "spans": {"sc": []}, "ents": SPANS}],
        [{"text": TEXT, "spans": SPANS, "entities": OFFSETS}],
        [{"text": TEXT, "spans": SPANS, "answer": "Orla left."}],
        [{"text": TEXT, "spans": SPANS, "tokens": WORDS, "ner": [[0, 1, "PER"], [3, 3, "LOC"]]}],
        [{"text": TEXT, "spans": [], "tokens": WORDS, "ner_tags": TAGS}],
        [{"text": TEXT, "tokens": WORDS, "ner": [[0, 1, "PER"], [3, 3, "LOC"]]}],
        [{"text": TEXT, "tokens": WORDS, "ner_tags": ["PER", "PER", "O", "LOC", "O"]}],
        [PAIR],
        [{"text": TEXT, "spans": SPANS}, {"text": "a", "tokens": ["a"], "spans": []}],
        [PAIR, ["Rain.", {"entities": []}]],
        json.dumps({"classes": ["PER"], "annotations": [PAIR]}, indent=2),
        json.dumps({"text": TEXT, "ents": SPANS}, indent=2),
    ],
)
def test_records_keep_their_text_and_spans(read, caplog, content):
    corpus = read(content)
    assert (corpus[0].text, mentions(corpus), caplog.text) == (TEXT, BOTH, "")


@pytest.mark.parametrize(
    ("record", "warning"),
    [
        ({"text": TEXT, "entities": SPANS, "label": TRIPLES[:1]}, "other spans under 'label'"),
        ({"text": "Other.", "tokens": WORDS, "ner_tags": TAGS}, "do not spell their text"),
        ({"text": TEXT, "ents": SPANS, "spans": {"sc": SPANS}}, "left out 1 set of span groups"),
        ({"text": TEXT, "spans": SPANS, "answer": "accept", "_view_id": "ner"}, "yes-or-no"),
        (
            {"text": TEXT, "spans": [*SPANS, SPANS[0] | {"answer": "reject"}], "answer": "accept"},
            "left out 1 span answered reject",
        ),
    ],
)
def test_what_is_not_read_is_named(read, caplog, record, warning):
    assert mentions(read([record])) == BOTH
    assert warning in caplog.text and "Orla" not in caplog.text


def test_spans_under_an_unknown_name_are_no_empty_gold(read):
    with pytest.raises(SpanrefError, match="seem to be under 'marks'"):
        read([{"text": TEXT, "entities": [], "marks": SPANS}])


def test_inclusive_forms_need_no_span_of_one_token(read):
    for record in (
        {"tokenized_text": WORDS, "ner": [[0, 1, "PER"]]},
        {"doc_key": "d", "sentences": [WORDS], "ner": [[[0, 1, "PER"]]]},
    ):
        assert mentions(read([record])) == BOTH[:1]


def test_sentences_that_are_numbered_within_their_document(read):
    rows = [{"doc_id": "a", "sent_id": n, "tokens": WORDS, "ner_tags": TAGS} for n in (0, 1)]
    assert [document.id for document in read(rows)] == ["a-0", "a-1"]
    assert [document.id for document in read(rows[:1])] == ["a"]


@pytest.mark.parametrize(
    ("policy", "expected"), [("cover", ["岚小舟去"]), ("fragments", ["岚小", "去"]), ("drop", [])]
)
def test_w2ner_follows_the_policy_for_gaps(write, caplog, policy, expected):
    path = write(
        "a.json", [{"sentence": [*"岚小舟去"], "ner": [{"index": [0, 1, 3], "type": "X"}]}]
    )
    assert [mention for mention, _ in mentions(read_corpus(path, discontinuous=policy))] == expected
    assert "1 discontinuous spans" in caplog.text


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "entities": SPANS, "predicted_entities": SPANS[:1]},
        {"text": TEXT, "label": TRIPLES, "pred": TRIPLES[:1]},
        {"text": TEXT, "spans": SPANS[:1], "prediction": ["news"], "pred_scores": [0.5]},
        {"tokens": WORDS, "ner_tags": TAGS, "predictions": [*TAGS[:3], "O", "O"]},
        {"tokens": WORDS, "labels": TAGS, "pred_labels": [*TAGS[:3], "O", "O"]},
        {"sentences": [WORDS], "ner": [[[3, 3, "LOC"]]], "predicted_ner": [[[0, 1, "PER"]]]},
        {
            "text": TEXT,
            "document_id": "doc_1a2b3c4d",
            "extractions": [
                {"extraction_class": "PER", "char_interval": {"start_pos": 0, "end_pos": 9}}
            ],
        },
    ],
)
def test_predictions_are_read_and_not_the_gold_beside_them(write, record):
    found = score(GOLD, write("p.jsonl", [record]))
    assert (found.tp, found.fp, found.fn) == (1, 0, 1)


def test_a_tables_predicted_label_is_the_one_scored(write):
    found = score(GOLD, write("p.csv", "id,start,end,label,pred_label\n1,0,9,PER,LOC\n"))
    assert (found.tp, found.fp) == (0, 1)


def test_empty_or_absent_predictions_do_not_fall_back_on_gold(write):
    row = {"id": 1, "sentences": [WORDS], "ner": [[[0, 1, "PER"]]]}
    assert score(GOLD, write("p.jsonl", [row | {"predicted_ner": [[]]}])).tp == 0
    with pytest.raises(SpanrefError, match="'predicted_ner' is missing"):
        score(GOLD, write("p.jsonl", [row, row | {"id": 2, "predicted_ner": [[]]}]))


def test_label_studios_predictions_are_gold_only_if_named(write):
    result = [{"value": {"start": s, "end": e, "labels": [label]}} for s, e, label in TRIPLES]
    task = {"id": 1, "data": {"text": TEXT}, "predictions": [{"result": result}]}
    path = write("tasks.jsonl", [task | {"annotations": []}])
    with pytest.raises(SpanrefError, match=r"no annotations.*--field spans=predictions"):
        read_corpus(path)
    assert read_corpus(path, layout=Layout(fields={"spans": "predictions"})) == GOLD
    assert score(GOLD, path).tp == 2


@pytest.mark.parametrize(
    "address", ["https://example.org/notes/a.txt", "s3://bucket/a b.txt", "/data/local-files/?d=a"]
)
def test_label_studio_needs_the_text_and_not_its_address(read, address):
    def task(**value):
        result = {"value": {"start": 0, "end": 9, "labels": ["X"], **value}}
        return {"id": 1, "data": {"text": address}, "annotations": [{"result": [result]}]}

    minimal = {"annotation_id": 1, "text": address, "label": SPANS[:1]}
    for record in (task(), task(text="Orla Venn"), minimal):
        with pytest.raises(SpanrefError, match="path or URL"):
            read([record])
    assert mentions(read([task(text=address[:9])])) == [(address[:9], "X")]


@pytest.fixture(scope="module")
def notes():
    return read_builtin("synthetic-es", "test")


@pytest.mark.parametrize(
    ("opening", "start_by", "end_by", "cause"),
    [
        ("", 0, -1, "the end were inclusive"),
        ("", 1, 0, "counted from 1"),
        ("Nota clínica 12: ", -17, -17, "a text with another opening"),
        ("a\r\nb\r\n", -2, -2, "LF, not CRLF"),
        ("🎉 ", 1, 1, "utf-16"),
    ],
)
def test_a_cause_is_found_in_a_whole_corpus(read, caplog, notes, opening, start_by, end_by, cause):
    def damaged(document):
        spans = [span.shifted(len(opening)) for span in document.spans]
        spans = [Span(start + start_by, end + end_by, label) for start, end, label in spans]
        return Document(document.id, f"{opening}{document.text} ", tuple(spans))

    # Line ends and emoji need concern only a few documents.
    few = 3 if re.search("[\r🎉]", opening) else len(notes)
    try:
        read(as_jsonl([*map(damaged, notes[:few]), *notes[few:]]))
    except SpanrefError as refusal:
        assert cause in str(refusal)
    else:
        assert cause in caplog.text


def test_offsets_that_count_words_or_run_off_the_end_get_their_cause(read, caplog):
    read([{"text": TEXT, "spans": [[0, 2, "PER"], [3, 4, "LOC"]]}] * 2)
    assert "they counted words" in caplog.text
    with pytest.raises(SpanrefError, match=r"(?s)17-24 are not a span.*shifted by -2"):
        read([{"text": TEXT, "spans": [[2, 11, "PER"], [17, 24, "LOC"]]}])


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Ankaraya ve İzmirden Samsunda kaldık.", ["Ankara", "İzmir", "Samsun"]),
        ("Der Brindlehafen und die Farrowbyfähre.", ["Brindle", "Farrowby"]),
        ("한별솔은 달샘에 갔다.", ["한별솔", "달샘"]),
        ("Two Brindles met Orla and Tam.", ["Brindle", "Orla", "Tam"]),
        ("The Brindles met.", ["Brindle"]),
    ],
)
def test_correct_spans_inside_words_load_quietly(read, caplog, text, parts):
    spans = [[text.index(part), text.index(part) + len(part), "X"] for part in parts]
    assert [mention for mention, _ in mentions(read([{"text": text, "spans": spans}]))] == parts
    assert caplog.text == ""
