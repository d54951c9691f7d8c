"""The figures that cover documents and runs together, and the withholding of a verdict."""

import numpy as np
import pytest
from scipy import stats
from spanref.analysis.inference.overall import Variance, t_test
from spanref.analysis.inference.statistics import compare_counts, compare_over_tasks
from spanref.corpora import SpanrefError


def steady(*found, documents=20):
    """In each run, every document has that many of its 100 spans right and the rest wrong."""
    return np.array([[[n, 100 - n, 100 - n]] * documents for n in found])


def noisy(rng, f1s, documents=100):
    tp = rng.binomial(20, np.array(f1s)[:, None], (len(f1s), documents))
    return np.stack([tp, 20 - tp, 20 - tp], axis=-1)


def overall(found):
    return found.overall_ci_low, found.overall_ci_high, found.overall_p_value


@pytest.mark.parametrize(
    ("a", "b", "same_seeds", "test"),
    [
        ((70, 74, 81), (66, 69, 70), True, stats.ttest_rel),
        ((70, 74, 81), (66, 69, 70), False, lambda a, b: stats.ttest_ind(a, b, equal_var=False)),
        ((70, 74), (66, 69, 70, 61), False, lambda a, b: stats.ttest_ind(a, b, equal_var=False)),
        ((70, 74, 81), (66,), False, lambda a, b: stats.ttest_1samp(a - b, 0)),
    ],
    ids=["paired", "unpaired", "unequal", "against one run"],
)
def test_where_only_runs_vary_it_is_scipys_t_test(a, b, same_seeds, test):
    found = compare_counts(steady(*a), steady(*b), same_seeds=same_seeds)
    theirs = test(np.array(a) / 100, np.array(b) / 100)
    assert overall(found) == pytest.approx((*theirs.confidence_interval(), theirs.pvalue))
    assert found.overall_p_holm == found.overall_p_value


def test_the_variances_add_and_their_degrees_are_weighted_by_size():
    half_width, p = t_test(0.05, Variance(3e-4, 30), Variance(1e-4, 2))
    t = stats.t(1 / (0.75 / 30 + 0.25 / 2), scale=0.02)
    assert (half_width, p) == pytest.approx((t.ppf(0.975), 2 * t.sf(0.05)))


def test_seed_noise_is_not_found_and_a_steady_gain_is():
    rng = np.random.default_rng(3)

    def trials(deviation, gain, number):
        for _ in range(number):
            a, b = (noisy(rng, rng.normal(f1, deviation, 3)) for f1 in (0.7 + gain, 0.7))
            yield compare_counts(a, b, resamples=100, randomisations=99)

    null = [*trials(0.03, 0, 200)]
    assert np.mean([found.p_value <= 0.05 for found in null]) > 0.3
    assert np.mean([found.overall_p_value <= 0.05 for found in null]) <= 0.07
    assert np.mean([c.overall_ci_low <= 0 <= c.overall_ci_high for c in null]) >= 0.93
    assert all(c.overall_ci_low <= c.ci_low and c.ci_high <= c.overall_ci_high for c in null)
    assert np.mean([found.overall_p_value <= 0.05 for found in trials(0.002, 0.05, 50)]) >= 0.8


def test_with_one_run_a_side_they_are_the_plain_figures():
    rng = np.random.default_rng(0)
    found = compare_counts(noisy(rng, [0.72]), noisy(rng, [0.7]))
    assert overall(found) == (found.ci_low, found.ci_high, found.p_value)
    assert (found.overall_verdict, found.runs_a, found.runs_b) == (found.verdict, 1, 1)


def test_identical_systems():
    a = noisy(np.random.default_rng(0), [0.6, 0.7, 0.8])
    paired, unpaired = compare_counts(a, a, same_seeds=True), compare_counts(a, a[::-1])
    assert (*overall(paired), paired.overall_verdict) == (0, 0, 1, "equivalent")
    assert (unpaired.overall_p_value, unpaired.overall_verdict) == (1, "inconclusive")


def test_no_variance_gives_no_smaller_p_than_the_documents_allow():
    found = compare_counts(steady(80, 80, documents=10), steady(70, 70, 70, documents=10))
    assert overall(found)[:2] == pytest.approx((0.1, 0.1))
    assert found.overall_p_value == pytest.approx(2 / 2**10, abs=0.001)
    assert found.overall_verdict == "different"


def test_the_interval_stays_within_what_f1_can_differ_by():
    assert overall(compare_counts(steady(5, 95), steady(50)))[:2] == (-1, 1)


def test_unpaired_runs_may_come_in_any_order():
    rng = np.random.default_rng(0)
    a, b = noisy(rng, [0.7, 0.72, 0.75]), noisy(rng, [0.68, 0.7, 0.71])
    assert overall(compare_counts(a, b)) == pytest.approx(overall(compare_counts(a, b[::-1])))


def test_pairs_need_equal_numbers():
    with pytest.raises(SpanrefError, match="in pairs, but a has 1 and b has 2"):
        compare_counts(steady(80), steady(70, 71), same_seeds=True)


@pytest.mark.parametrize(
    ("with_gold", "verdict", "reason"),
    [
        (0, None, "no document has a gold span"),
        (9, None, "too few documents have a gold span (9; a verdict needs 10)"),
        (10, "different", None),
    ],
)
def test_a_verdict_needs_ten_documents_with_gold(with_gold, verdict, reason):
    a, b = steady(90, 90, documents=50), steady(10, documents=50)
    a[:, with_gold:] = b[:, with_gold:] = 0, 1, 0
    found = compare_counts(a, b)
    assert found.verdict == found.overall_verdict == verdict
    assert found.no_verdict_reason == reason


def test_a_pooled_difference_weighs_tasks_alike_and_counts_each_seed_once():
    small = steady(70, 74, 81, documents=10), steady(66, 69, 70, documents=10)
    large = steady(50, 52, 60, documents=90), steady(50, 53, 51, documents=90)
    found = compare_over_tasks([small, large], same_seeds=True)
    theirs = stats.ttest_rel([0.60, 0.63, 0.705], [0.58, 0.61, 0.605])
    assert overall(found) == pytest.approx((*theirs.confidence_interval(), theirs.pvalue))


def test_a_task_that_is_pooled_with_its_copy_gains_no_certainty():
    rng = np.random.default_rng(1)
    task = noisy(rng, [0.7, 0.72]), noisy(rng, [0.69, 0.7])
    assert overall(compare_over_tasks([task, task])) == pytest.approx(
        overall(compare_counts(*task))
    )


@pytest.mark.parametrize("deviation", [0, 0.03])
def test_a_pooled_contrast_seldom_claims_a_false_difference(deviation):
    rng = np.random.default_rng(5)

    def claims_one():
        shifts = rng.normal(0, deviation, (2, 3))
        sizes = {0.4: 30, 0.6: 50, 0.8: 80}
        tasks = [[noisy(rng, f1 + own, size) for own in shifts] for f1, size in sizes.items()]
        found = compare_over_tasks(tasks, resamples=100, randomisations=99, same_seeds=True)
        return found.overall_p_value <= 0.05

    assert np.mean([claims_one() for _ in range(300)]) <= 0.07
