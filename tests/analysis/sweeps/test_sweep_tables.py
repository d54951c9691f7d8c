"""What a report says of a sweep. The server's F1 is known for each limit: see support/sweeps.py."""

import numpy as np
import pandas as pd
import pytest
from spanref.analysis.data.loss_curve import LossCurve
from spanref.analysis.inference.statistics import compare_counts, holm, mean_difference
from spanref.experiments.design.tuning import Trial, winner
from spanref.harness import run
from support.reports import real_figures
from support.sweeps import LIMIT, WINDOW, write_sweep

GRID = {LIMIT: [1, 2, 3], WINDOW: [None, 10]}


@pytest.fixture
def reported(write, server, tmp_path):
    pytest.importorskip("openai")
    return lambda name="out", **keys: run(write_sweep(write, server, **keys), out=tmp_path / name)


def table(results, name):
    return pd.read_csv(results.folder / f"tables/{name}.csv")


def test_a_grid_is_read_in_one_set_of_tables(reported):
    wide = {"limits": {"measures": "f1", "across": LIMIT, "where": {WINDOW: 10}}}
    with real_figures():
        found = reported(sweep=GRID, tables=wide)
    assert table(found, "scores")[["format", LIMIT, WINDOW]].drop_duplicates().shape == (12, 3)
    assert table(found, "limits").iloc[:, -3:].round(2).values.tolist() == [
        [0.67, 1, 0.8],
        [0, 0.67, 1],
    ]

    effects = table(found, "effects").set_index(["factor", "change", "format"])
    sizes = effects["ΔF1 [95% interval]"]
    assert list(sizes[LIMIT, "2 → 3"]) == pytest.approx([(1 / 3 - 0.2) / 2, -0.2, 1 / 3])
    assert list(effects.cells[LIMIT, "2 → 3"]) == [4, 2, 2]
    assert set(sizes[WINDOW]) == {0}

    [duel] = table(found, "ranking").to_dict("records")
    assert [duel[key] for key in ("on average", "holds", "flips", "beyond noise")] == [
        *("mjson > tsv", 4, 2, 2)
    ]
    page = (found.folder / "report.html").read_text("utf-8")
    assert "tsv beats mjson in 2 of 6 cells (2 beyond noise), wherever max new tokens is 3" in page
    assert {"factors.pdf", "heat-map.png"} < {path.name for path in found.folder.glob("figures/*")}

    smaller = reported("smaller", sweep={LIMIT: [1, 2]})
    assert "holds in all 2 cells" in (smaller.folder / "report.html").read_text("utf-8")
    names = [{path.name for path in own.folder.glob("tables/*.csv")} for own in (found, smaller)]
    assert names[0] - names[1] == {"limits.csv"}


def test_an_ablation_sets_each_change_against_the_base(reported):
    found = reported(ablate=GRID, contrasts=[])
    rows = table(found, "ablation").query("format == 'mjson'")
    changes = [f"{LIMIT}: 2 → 1", f"{LIMIT}: 2 → 3", f"{WINDOW}: none → 10"]
    assert list(rows.change) == ["base", *changes]
    assert list(rows["ΔF1 [95% interval]"][1:]) == pytest.approx([-1 / 3, -0.2, 0])
    adjusted = holm(list(found.contrasts.overall_p_value))
    assert (len(adjusted), list(rows["Holm p"][1:])) == (6, pytest.approx(adjusted[:3]))
    assert r"none $\rightarrow$ 10" in (found.folder / "tables/ablation.tex").read_text("utf-8")
    methods = (found.folder / "methods.txt").read_text("utf-8")
    assert "limited to 2 tokens" in methods
    assert f"one at a time: {LIMIT} from 2 to 1 or 3 and {WINDOW} from none to 10." in methods


def test_formats_that_tie_are_not_ranked(reported):
    found = reported(sweep={WINDOW: [None, 10]}, formats=["tsv", "distinct"])
    assert list(table(found, "ranking")["on average"]) == ["tsv = distinct"]


def noisy_counts(chance, cells, seeds, seed_noise):
    """Each seed has a luck of its own, which all cells share."""
    luck = 0.6 + seed_noise * chance.standard_normal((1, seeds, 1))
    tp = chance.binomial(5, np.broadcast_to(luck, (cells, seeds, 40)))
    return np.stack([tp, 5 - tp, 5 - tp], -1)


@pytest.mark.parametrize("seeds", [1, 3])
def test_an_effect_over_one_cell_has_the_overall_interval(seeds):
    a, b = (noisy_counts(np.random.default_rng(n), 1, seeds, 0.05) for n in (1, 2))
    found = compare_counts(a[0], b[0], same_seeds=True, randomisations=1)
    expected = found.difference, found.overall_ci_low, found.overall_ci_high
    assert mean_difference(a, b, resamples=2000, seed=13) == pytest.approx(expected)


def test_many_cells_do_not_pass_for_many_seeds():
    chance, misses = np.random.default_rng(13), 0
    for _ in range(200):
        a, b = (noisy_counts(chance, 8, 3, 0.05) for _ in "ab")
        _, low, high = mean_difference(a, b, resamples=100, seed=13)
        misses += not low <= 0 <= high
    assert misses <= 18


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([[Trial(0.9), Trial(0.1)], [Trial(0.6), Trial(0.5)]], 1),
        ([[Trial(0.5)], [Trial(0.5)]], 0),
        ([[Trial(0.9), Trial(None, True)], [Trial(0.1), Trial(0.1)]], 1),
        ([[Trial(0.9)], [Trial(None)]], None),
        ([[Trial(None, True)]], None),
    ],
    ids=["the mean decides", "a tie", "one seed diverged", "one is missing", "all diverged"],
)
def test_the_winner(options, expected):
    assert winner(options) == expected


def test_a_loss_that_ends_well_above_its_start_is_flagged():
    def fault(*losses):
        return LossCurve({}, 13, list(losses), {}, 0).fault

    assert fault(2, 2, 2, 9, 2.2) is None
    assert "ended above its start" in fault(2, 2, 2, 9, 7)
