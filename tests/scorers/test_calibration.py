"""Tokens placed in an output, a candidate's confidence, and the figures against scikit-learn."""

import math
import pickle

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, roc_auc_score
from spanref.corpora import Document, Span, SpanrefError
from spanref.corpora.parsing.logprobs import logprobs_in, placed
from spanref.harness import evaluate
from spanref.scorers import Generation
from spanref.scorers.calibration import Calibration


@pytest.mark.parametrize("digits", [1, 2, 9])
@pytest.mark.parametrize("seed", range(5))
def test_the_figures_are_those_of_scikit_learn(seed, digits):
    random = np.random.default_rng(seed)
    # Bins have their edges at tenths, which the two round in different ways.
    sure = random.beta(2, 1, 300).round(digits) * 0.999
    right = random.random(300) < sure**2
    found = Calibration.of(zip(sure.tolist(), right.tolist(), strict=True))
    precision, confidence = calibration_curve(right, sure, n_bins=10)
    sizes = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], sure))
    assert found.as_dict() == pytest.approx(
        {
            "auroc": roc_auc_score(right, sure),
            "average_precision": average_precision_score(right, sure),
            "ece": np.average(abs(precision - confidence), weights=sizes[sizes > 0]),
        }
    )


def test_what_has_no_meaning_is_not_given():
    assert Calibration.of([]) is None
    assert Calibration.of([(0.5, False)]).as_dict() == {
        "auroc": None,
        "ece": 0.5,
        "average_precision": None,
    }
    logits = Calibration.of([(7.0, True), (-2.0, False)])
    assert (logits.auroc, logits.ece) == (1, None)


@pytest.mark.parametrize("plain", [Span(0, 3, "A"), Span.of([(0, 3), (5, 8)], "A")])
def test_a_confidence_goes_with_its_span_and_does_not_tell_it_apart(plain):
    span = plain.with_confidence(0.25)
    assert ({span}, [*span], span.fragments) == ({plain}, [*plain], plain.fragments)
    assert pickle.loads(pickle.dumps(span)).confidence == span.labelled("B").confidence == 0.25
    assert plain.confidence is span.with_confidence(None).confidence is None


def server_tokens(*pieces):
    return {"content": [{"token": "?", "bytes": [*own], "logprob": -1} for own in pieces]}


@pytest.mark.parametrize(
    ("pieces", "output", "places"),
    [
        ([b"a", b"\xc3", b"\xb1", b"o"], "año", [(0, 1), (1, 2), (1, 2), (2, 3)]),
        ([b"tos", b"</think>", b"\nt", b"os", b"<end>"], "tos", [(0, 1), (1, 3)]),
        ([b"mucha", b"tos", b" seca"], "mucha tos seca", [(0, 6), (6, 9), (9, 14)]),
        ([b"something else"], "tos y asma", None),
    ],
)
def test_a_servers_tokens_are_placed_in_its_answer(pieces, output, places):
    tokens = logprobs_in(server_tokens(*pieces), output, "here")
    assert (tokens and [token[:2] for token in tokens]) == places


@pytest.mark.parametrize(
    "written",
    [[[0, 9, -1]], [[0, 1, 0.7]], [[0, 1, "x"]], [[1, 2, -1], [0, 1, -1]], [[0, 1, -1], 2]],
)
def test_tokens_that_cannot_be_an_outputs_are_refused(written):
    with pytest.raises(SpanrefError, match=r"^here: "):
        logprobs_in(written, "tos", "here")


def answer(*pairs, query=0):
    pieces, chances = zip(*pairs, strict=True)
    tokens = placed(pieces, [*map(math.log, chances)], output := "".join(pieces))
    return Generation("d", output, query=query, logprobs=tokens)


def test_a_copy_is_judged_by_its_markers_in_each_window():
    document = Document("d", "Con tos. Y asma.", (Span(4, 7, "S"),))
    first = answer(("Con", 0.1), (" [", 0.8), ("tos", 0.1), (" |", 0.5), (" S].", 0.5))
    second = answer(("Y ", 0.1), ("[asma", 0.1), (" | S]", 1), (".", 0.1), query=1)
    [trace] = evaluate([document], [first, second], "brackets", window=9).traces
    assert [span.confidence for span in trace.spans] == pytest.approx([0.2, 0.1], abs=1e-5)


def test_a_threshold_moves_no_span_and_leaves_the_ranking_whole():
    document = Document("d", "tos y tos", (Span(6, 9, "S"),))
    listed = [answer(("tos\tS", 0.2), ("\n", 0.1), ("tos\tS", 0.9), ("\nasma\tS", 0.3))]
    found = evaluate([document], listed, "tsv", min_confidence=0.5).as_dict()
    assert (found["f1"], found["f1_with_ungrounded"], found["auroc"]) == (1, 1, 1)
    assert (found["under_threshold"], found["under_threshold_correct"]) == (1, 0)
    strict = evaluate([document], listed, "tsv", min_confidence=0.95).as_dict()
    assert strict["fates"]["doubted"] == strict["under_threshold_correct"] == 1
    assert strict["f1_lost"]["threshold"] == 1
    with pytest.raises(SpanrefError, match="1 spans have no confidence"):
        evaluate([document], [Generation("d", "tos\tS")], "tsv", min_confidence=0.5)
