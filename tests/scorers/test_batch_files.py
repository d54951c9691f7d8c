"""The result files of OpenAI, Anthropic and Gemini, and other files of answers."""

import pytest
from spanref.corpora import InputFile, Layout, SpanrefError
from spanref.corpora.parsing.form import replies_in
from spanref.harness import evaluate
from support.batches import ANSWERED, FAILED
from support.notes import marked

CORPUS = [marked(n, "In ", ("Oslo", "LOC"), f" {n}.") for n in "ab"]


def batch(write, maker, *lines):
    """In reverse, since a batch's results come in any order."""
    key = "key" if maker == "gemini" else "custom_id"
    return write("b.jsonl", [{key: n, **line} for n, line in zip("ab", lines, strict=True)][::-1])


def each(lines):
    return [(maker, line) for maker in lines for line in lines[maker]]


@pytest.mark.parametrize(("maker", "line"), each(ANSWERED))
def test_an_answer_is_found_with_its_tokens(write, maker, line):
    path = batch(write, maker, line, line)
    assert evaluate(CORPUS, path, "mjson").score.f1 == 1
    assert {r.usage[:2] for r in replies_in(InputFile(path, purpose="answers"))} == {(9, 7)}


@pytest.mark.parametrize(("maker", "line"), each(FAILED))
def test_a_failed_line_is_a_failed_answer(write, maker, line):
    found = evaluate(CORPUS, batch(write, maker, ANSWERED[maker][0], line), "mjson").as_dict()
    assert (found["tp"], found["fn"], found["queries_failed"]) == (1, 1, 1)


@pytest.mark.parametrize("field", ["prediction", "mine"])
def test_the_reference_of_a_training_file_is_never_scored(write, field):
    path = write("a.jsonl", [{"id": n, "output": "Oslo\tLOC", field: "In\tLOC"} for n in "ab"])
    with pytest.raises(SpanrefError, match=f"{field}.*--predicted-field output=NAME"):
        evaluate(CORPUS, path, "tsv")
    assert evaluate(CORPUS, path, "tsv", layout=Layout({"output": field})).score.f1 == 0


def test_answers_without_ids_must_be_in_the_order_of_their_texts(write):
    lines = [{"input": f"Tag: {d.text}", "output": "Oslo\tLOC"} for d in CORPUS]
    assert evaluate(CORPUS, write("a.jsonl", lines), "tsv").score.f1 == 1
    with pytest.raises(SpanrefError, match="line 1: it has no id, and its input lacks the text"):
        evaluate(CORPUS, write("a.jsonl", lines[::-1]), "tsv")
