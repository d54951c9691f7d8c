"""The protocol that compares sets of normalised mentions."""

import pytest
from spanref.corpora import Span, read_builtin
from spanref.formats import get_format
from spanref.harness import evaluate, list_formats, score
from spanref.scorers import Generation
from spanref.scorers.mentions import normalised
from spanref.scorers.stages import evaluate_gold
from support.notes import marked

NOTE = marked(
    "d",
    ("The Beatles", "band"),
    " met ",
    ("Elvis", "singer"),
    ", and ",
    ("Elvis", "singer"),
    " sang.",
)


def counts(found):
    return found.tp, found.fp, found.fn


@pytest.mark.parametrize(
    ("written", "compared"),
    [("The  U.S.A.", "usa"), ("an Anthem", "anthem"), ("a-ha", "aha"), ("«Été»", "«été»")],
)
def test_punctuation_goes_before_articles(written, compared):
    assert normalised(written) == compared


@pytest.mark.parametrize(
    ("output", "by_mentions", "by_span"),
    [
        ("The Beatles\tband\nElvis\tsinger", (2, 0, 0), (2, 0, 1)),
        ("beatles!\tband", (1, 0, 1), (0, 0, 3)),
        ("Elvis\tsinger\nElvis\tsinger\nElvis\tsinger", (1, 0, 1), (2, 0, 1)),
        ("Dylan\tsinger\nElvis\tband", (0, 2, 2), (0, 1, 3)),
        ("", (0, 0, 2), (0, 0, 3)),
    ],
    ids=["once is enough", "no grounding", "repeats", "invented", "silent"],
)
def test_both_protocols_on_one_output(output, by_mentions, by_span):
    strict, mentions = (
        evaluate([NOTE], [Generation("d", output)], "tsv", protocol=protocol)
        for protocol in ("strict", "mentions")
    )
    assert counts(mentions.score) == counts(strict.mentions_score) == by_mentions
    assert counts(strict.score) == counts(mentions.span_score) == by_span
    assert mentions.fates == strict.fates
    assert min(mentions.f1_lost.values()) >= 0
    assert sum(mentions.f1_lost.values()) == pytest.approx(1 - mentions.score.f1)


def test_a_mention_counts_once_in_a_document_of_several_windows():
    answers = [Generation("d", "Elvis\tsinger", query=n) for n in range(2)]
    found = evaluate([NOTE], answers, "tsv", window=23, protocol="mentions")
    assert counts(found.score) == (1, 0, 1)


def test_a_taggers_spans_are_compared_by_their_text(write):
    spans = [Span(4, 11, "band")._asdict(), Span(16, 21, "singer")._asdict()]
    file = write("spans.jsonl", [{"id": "d", "spans": spans}])
    assert score([NOTE], file, protocol="mentions").f1 == 1 > score([NOTE], file).f1


@pytest.mark.parametrize("fmt", [own["name"] for own in list_formats()])
def test_no_format_invents_a_mention_from_the_gold(fmt):
    corpus, labels = read_builtin("synthetic-es", "test")[:30], ("ENFERMEDAD", "SINTOMA")
    found = evaluate_gold(corpus, get_format(fmt), labels, protocol="mentions").score
    assert found.precision == 1 and found.recall > 0.8
