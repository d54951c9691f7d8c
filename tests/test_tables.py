"""Tables over several seeds, from planted generations."""

from spanref.analysis import tables
from spanref.analysis.conditions import Condition, Contrast
from spanref.analysis.results import RunResult, contrast_runs, runs_frame
from spanref.corpora import Document, Span
from spanref.harness import evaluate
from spanref.scorers import Generation

CORPUS = [Document(str(n), "tos seca", (Span(0, 3, "S"),)) for n in range(300)]
A = Condition("t", "test", "a", "p", "fine-tuned", "tsv", "count-matched")
B = A._replace(system="b")


def planted(condition, seed, right, otherwise):
    outputs = [Generation(d.id, "tos\tS" if int(d.id) < right else otherwise) for d in CORPUS]
    return RunResult(condition, seed, None, "strict", evaluate(CORPUS, outputs, "tsv"), 1.0, {})


def row(table):
    return dict(zip(table.header, table.rows[0], strict=True))


def test_f1_is_the_mean_over_runs_and_rates_are_pooled():
    runs = runs_frame([planted(A, 1, 300, ""), planted(A, 2, 100, "prose")])
    found = row(tables.overview_table(runs))
    assert (found["F1"], found["syntax"], found["score"]) == ("0.750 ± 0.354", "67%", "100%")
    assert row(tables.candidates_table(runs))["gold omitted"] == "33%"


def test_rounding_hides_no_loss():
    found = row(tables.routes_table(runs_frame([planted(A, 1, 299, "tos seca\tS")])))
    assert (found["correct"], found["boundary"], found["absent"]) == (">99%", "<1%", "0%")


def test_a_contrast_is_a_minus_b_whatever_the_order_of_the_seeds():
    runs = [
        planted(A, 1, 104, ""),
        planted(A, 2, 200, ""),
        planted(B, 1, 100, ""),
        planted(B, 2, 199, ""),
    ]
    [listed], [mixed] = (
        contrast_runs(order, [Contrast(A, B, "f")]) for order in (runs, [*runs[:2], *runs[:1:-1]])
    )
    assert listed == mixed
    assert listed.comparison.difference > 0
