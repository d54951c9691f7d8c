import numpy as np
import pytest
from scipy import stats
from spanref.analysis.inference.statistics import compare_counts, holm, verdict
from statsmodels.stats.multitest import multipletests


def simulate(rng, gold, recall, runs=3):
    """Runs of one system agree on which documents are hard, as real seeds do."""
    ease = np.clip(recall + rng.normal(0, 0.15, len(gold)), 0, 1)
    tp = rng.binomial(gold, ease, (runs, len(gold)))
    return np.stack([tp, rng.poisson(2, tp.shape), gold - tp], axis=-1)


def pair(documents, seed=0, runs=(3, 3), gap=0.04):
    rng = np.random.default_rng(seed)
    gold = rng.poisson(10, documents)
    return simulate(rng, gold, 0.7 + gap, runs[0]), simulate(rng, gold, 0.7, runs[1])


def mean_f1(counts):
    return np.mean([2 * tp / (2 * tp + fp + fn) for tp, fp, fn in counts.sum(axis=1)])


def test_the_interval_agrees_with_scipy():
    a, b = pair(80)
    theirs = stats.bootstrap(
        (np.arange(80),),
        lambda drawn: mean_f1(a[:, drawn]) - mean_f1(b[:, drawn]),
        vectorized=False,
        method="percentile",
        n_resamples=20_000,
        rng=1,
    ).confidence_interval
    ours = compare_counts(a, b, resamples=20_000)
    assert ours.difference == pytest.approx(mean_f1(a) - mean_f1(b))
    assert (ours.ci_low, ours.ci_high) == pytest.approx(theirs, abs=0.0012)


@pytest.mark.parametrize("seed", range(3))
def test_the_p_value_agrees_with_scipys_exact_test(seed):
    a, b = pair(11, seed)
    both = np.concatenate([a, b], axis=1)
    exact = stats.permutation_test(
        (np.arange(11), np.arange(11, 22)),
        lambda x, y: mean_f1(both[:, x]) - mean_f1(both[:, y]),
        permutation_type="samples",
        vectorized=False,
        n_resamples=np.inf,
    ).pvalue
    assert compare_counts(a, b, randomisations=200_000).p_value == pytest.approx(exact, abs=0.004)


@pytest.mark.slow
def test_error_rate_and_coverage_on_null_data():
    found = [
        compare_counts(*pair(100, seed, gap=0), resamples=400, randomisations=399, seed=seed)
        for seed in range(1000)
    ]
    # Three standard errors around 5%.
    assert 0.03 <= np.mean([result.p_value <= 0.05 for result in found]) <= 0.07
    assert 0.92 <= np.mean([result.ci_low <= 0 <= result.ci_high for result in found]) <= 0.97


def test_identical_and_far_apart_systems():
    a, b = pair(100, gap=-0.5)
    same, apart = compare_counts(a, a), compare_counts(a, b)
    assert (same.p_value, same.ci_low, same.ci_high, same.verdict) == (1, 0, 0, "equivalent")
    assert (apart.p_value, apart.verdict) == (1 / 10_001, "different")


def test_a_single_run_is_repeated_and_other_unequal_numbers_get_no_test():
    a, b = pair(30, runs=(1, 3))
    assert compare_counts(a, b).p_value == compare_counts(np.repeat(a, 3, axis=0), b).p_value
    assert compare_counts(b[:2], b).p_value is None


def test_systems_that_find_nothing_do_not_divide_by_zero():
    assert compare_counts(np.zeros((1, 4, 3)), np.zeros((1, 4, 3))).difference == 0


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (-0.02, 0.019, "equivalent"),
        (0.001, 0.019, "equivalent"),
        (0.004, 0.023, "inconclusive"),
        (-0.1, 0.1, "inconclusive"),
        (0.021, 0.1, "different"),
        (-0.7, -0.6, "different"),
    ],
)
def test_verdicts(low, high, expected):
    assert verdict(low, high, 0.02) == expected


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    assert round(holm([1 / 10_001] * 12)[0], 4) == 0.0012


@pytest.mark.parametrize("size", [1, 2, 12, 200])
def test_holm_equals_statsmodels(size):
    p_values = np.random.default_rng(size).random(size).round(2) ** 3
    assert holm(p_values.tolist()) == multipletests(p_values, method="holm")[1].tolist()
