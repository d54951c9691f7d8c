"""The corpus audit, and the scores that break a result down."""

import pytest
from spanref.corpora import Document, Span
from spanref.corpora.jsonl import as_jsonl, predictions_as_jsonl
from spanref.harness import audit, score


def whole(number, text, label):
    return Document(str(number), text, (Span(0, len(text), label),))


MENTIONS = [
    *(("Samsun", "LOC"), ("Samsun", "ORG"), ("Samsun", "LOC"), ("Samsun'a", "LOC")),
    *(("Samsun’da", "LOC"), ("O'Brien", "PER"), ("1923", "ORG"), ("''Van (il", "LOC")),
]
CORPUS = [whole(number, *mention) for number, mention in enumerate(MENTIONS)]


def test_mentions_and_duplicates():
    found = audit(CORPUS)
    assert (found.labels, found.forms) == ({"LOC": 5, "ORG": 2, "PER": 1}, 6)
    assert (found.conflicting_forms, found.conflicting_spans) == (1, 3)
    assert found.suspect == {"no_letter": 1, "markup": 1, "edge_space": 0, "unpaired_bracket": 1}
    assert (found.suffixed_spans, found.stems, found.stems_with_variants) == (2, 4, 1)
    assert (found.duplicate_documents, found.duplicates_with_other_gold) == (2, 1)
    assert found.examples["conflicting"] == ["Samsun (LOC 2, ORG 1)"]
    assert (
        audit(
            [Document("d", "tos, tos y asma", (Span(0, 3, "S"), Span(11, 15, "S")))]
        ).repeated_spans
        == 1
    )


def test_leaks():
    test = [whole(0, "Samsun", "PER"), whole(1, "1923", "ORG"), whole(2, "Kars", "LOC")]
    found = audit(test, against=CORPUS)
    assert (found.leaked_documents, found.leaked_with_other_gold) == (2, 1)
    assert (found.spans_with_seen_form, audit(test).leaked_documents) == (2, None)


def test_mentions_are_quoted_only_when_asked_for(cli, write):
    path = write("c.jsonl", as_jsonl(CORPUS))
    assert "Samsun" not in cli("audit", path).out + cli("audit", path, "--json").out
    assert "Samsun (LOC 2, ORG 1)" in cli("audit", path, "--examples").out


def test_scores_by_label_and_by_kind_of_match(write, cli):
    gold = [(0, 2, "A"), (3, 5, "A"), (6, 9, "A"), (10, 13, "A"), (14, 16, "B")]
    # Right, another label, other edges, both, and nowhere near gold.
    predicted = [(0, 2, "A"), (3, 5, "B"), (6, 8, "A"), (11, 13, "B"), (18, 20, "A")]
    corpus = [Document("d", "x" * 20, tuple(Span(*span) for span in gold))]
    path = write("p.jsonl", predictions_as_jsonl({"d": [Span(*span) for span in predicted]}))
    found = score(corpus, path)
    assert {name: (own.tp, own.fp, own.fn) for name, own in found.labels.items()} == {
        "A": (1, 2, 3),
        "B": (0, 2, 1),
    }
    assert (found.f1, found.macro_f1) == pytest.approx((0.2, 1 / 7))
    assert {name: [*own.values()][:6] for name, own in found.breakdown.items()} == {
        "strict": [1, 3, 0, 1, 1, 0.2],
        "exact": [2, 2, 0, 1, 1, 0.4],
        "partial": [2, 0, 2, 1, 1, 0.6],
        "type": [2, 2, 0, 1, 1, 0.4],
    }
    lines = cli("score", write("c.jsonl", as_jsonl(corpus)), path).out.splitlines()
    assert ["A", "1", "2", "3", "0.3333", "0.2500", "0.2857"] in [line.split() for line in lines]


def test_a_prediction_over_two_gold_spans_scores_alike_in_any_order(write):
    gold = (Span(0, 4, "A"), Span(5, 9, "B"))
    path = write("p.jsonl", predictions_as_jsonl({"d": [Span(0, 9, "A")]}))
    first, second = (score([Document("d", "x" * 9, gold[::step])], path) for step in (1, -1))
    assert first == second
    assert first.breakdown["type"]["correct"] == 1
