"""Reading generations made elsewhere: how each ended, and which query it answers."""

import pytest
from spanref.corpora import Document, Span, SpanrefError
from spanref.harness import evaluate
from spanref.scorers import Generation

CORPUS = [
    Document("d1", "Orla Venn left Brindle.", (Span(0, 9, "PER"), Span(15, 22, "LOC"))),
    Document("d2", "Tam Quill stayed in Farrowby.", (Span(0, 9, "PER"), Span(20, 28, "LOC"))),
]
RIGHT = {"id": "d1", "output": "Orla Venn\tPER\nBrindle\tLOC", "finish_reason": "stop"}


def test_a_null_output_is_a_failed_answer_and_is_named(write, caplog):
    lines = [RIGHT, {"id": "d2", "output": None, "finish_reason": "content_filter"}]
    found = evaluate(CORPUS, write("g.jsonl", lines), "tsv").as_dict()
    assert [found[key] for key in ("tp", "fn", "fully_parsed", "queries_failed")] == [2, 2, 1, 1]
    assert "1 ended with content_filter (d2)" in caplog.text


@pytest.mark.parametrize(
    "ending",
    [
        {},
        {"finish_reason": "FinishReason.STOP", "error": None},
        {"stop_reason": "end_turn"},
        {"finish_reason": "eos", "error": False},
        {"finish_reason": "nan", "error": "None"},
    ],
)
def test_an_empty_answer_that_ended_well_is_the_models_own(write, caplog, ending):
    lines = [RIGHT, {"id": "d2", "output": "", **ending}]
    found = evaluate(CORPUS, write("g.jsonl", lines), "tsv").as_dict()
    assert (found["fully_parsed"], found["queries_failed"], caplog.text) == (2, 0, "")


def by_label(label, *texts):
    return [Generation("d", text, query=n, label=label) for n, text in enumerate(texts)]


WINDOWED = [Document("d", "tos y sed. Sin asma.", (Span(0, 3, "A"), Span(15, 19, "B")))]
ANSWERS = by_label("B", "tos y sed.", "Sin @@asma##.") + by_label(
    "A", "@@tos## y sed.", "Sin asma."
)


@pytest.mark.parametrize("labels", [["A", "B"], ["B", "A"], ["A"]])
def test_answers_go_to_their_label_window_by_window(labels):
    assert evaluate(WINDOWED, ANSWERS[::-1], "gpt-ner", labels=labels, window=11).score.f1 == 1


@pytest.mark.parametrize(
    ("answers", "message"), [(ANSWERS[1:], "no generation"), (ANSWERS * 2, "more than one")]
)
def test_too_few_or_many_answers_for_a_label_are_refused(answers, message):
    with pytest.raises(SpanrefError, match=message):
        evaluate(WINDOWED, answers, "gpt-ner", window=11)


def test_answers_that_name_no_label_go_by_position_with_a_warning(write, caplog):
    texts = ["@@tos## y sed. Sin asma.", "tos y sed. Sin @@asma##."]
    lines = [{"id": "d", "query": n, "output": text} for n, text in enumerate(texts)]
    assert evaluate(WINDOWED, write("g.jsonl", lines), "gpt-ner").score.f1 == 1
    assert "taken to ask for A, B, in that order" in caplog.text


def test_a_label_field_means_nothing_to_a_format_that_asks_for_all(write):
    lines = [RIGHT | {"label": "positive"}, {"id": "d2", "output": "", "label": [1]}]
    assert evaluate(CORPUS, write("g.jsonl", lines), "tsv").score.tp == 2


def test_a_label_in_another_case_is_rejected_with_a_warning(caplog):
    answers = [Generation("d1", "Orla Venn\tper"), Generation("d2", "")]
    assert evaluate(CORPUS, answers, "tsv").as_dict()["other_labels"] == 1
    assert "differs from the task's only in case" in caplog.text
