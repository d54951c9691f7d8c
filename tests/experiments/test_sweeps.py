"""Sweeps as plans. They need no data and no model."""

import pytest
from spanref.corpora import SpanrefError
from spanref.harness import plan
from spanref.harness.catalogue import load_study

STUDY = """
tasks: {notes: {train: a, test: b}}
models: m
formats: [tsv, mjson]
seeds: 13
"""
RATE, RANK, WINDOW = "training.learning_rate", "training.rank", "tasks.notes.window"
GRID = f"sweep: {{{RATE}: [1e-4, 2e-4, 4e-4], {RANK}: [16, 64], {WINDOW}: [null, 1000]}}\n"


@pytest.fixture
def study(write):
    return lambda more: write("study.yaml", STUDY + more)


def counts(path, **options):
    found = plan(path, quick=True, **options)
    return len(found.adapters), len(found.runs)


def sides(suite, *axes):
    return [(c.a.on(axes), c.b.on(axes)) for c in suite.contrasts]


def test_a_grid_has_every_combination_and_the_studys_own_jobs(study):
    own = {job.id for job in plan(study(""), quick=True).runs}
    found = plan(study(GRID), quick=True)
    assert (len(found.adapters), len(found.runs)) == (24, 24)
    base = {RATE: "0.0002", RANK: "64", WINDOW: "none"}
    assert {job.id for job in found.runs if job.factors == base} == own


def test_an_ablation_changes_one_key_at_a_time_from_one_base(study):
    suite = load_study(
        study(GRID.replace("sweep", "ablate") + "contrasts: []"), only={"format": "tsv"}
    )
    assert [run.at.on([RATE, RANK, WINDOW]) for run in suite.runs] == [
        ("0.0002", "64", "none"),
        ("0.0001", "64", "none"),
        ("0.0004", "64", "none"),
        ("0.0002", "16", "none"),
        ("0.0002", "64", "1000"),
    ]
    assert [(c.a, c.b, c.family) for c in suite.contrasts] == [
        (run.conditions[0], suite.runs[0].conditions[0], "ablation") for run in suite.runs[1:]
    ]


def test_a_factor_multiplies_only_the_runs_that_it_can_change(study):
    more = "regimes: [fine-tuned, zero-shot]\nbaselines: [gazetteer, crf]\nsweep:\n"
    more += f"  {RANK}: [8, 16]\n  generation.concurrency: [1, 2, 3]\n  tasks.*.window: [null, 9]\n"
    more += "  baselines.crf.c1: [0.1, 1]\n  prompts.default.instructions.mjson: [A, B]"
    runs = load_study(study(more), only={"format": "tsv"}).runs
    assert len({run.adapter for run in runs} - {None}) == 2 * 2
    assert [run.at.regime for run in runs] == ["fine-tuned"] * 12 + ["zero-shot"] * 6
    taggers = load_study(study(more), only={"system": ["gazetteer", "crf"]}).runs
    assert [(run.factors, getattr(run.source, "c1", None)) for run in taggers] == [
        ({}, None),
        ({"baselines.crf.c1": "0.1"}, 0.1),
        ({"baselines.crf.c1": "1"}, 1),
    ]


@pytest.mark.parametrize(
    ("factor", "values"),
    [
        ("training.rank: {8: {training.alpha: 16}, 32: {training.alpha: 64}}", ["8", "32"]),
        (
            "training: [{rank: 8, alpha: 16}, {rank: 32, alpha: 64}]",
            ["rank=8+alpha=16", "rank=32+alpha=64"],
        ),
    ],
)
def test_settings_that_move_together_are_one_factor(study, factor, values):
    [grid] = load_study(study(f"sweep:\n  {factor}")).grids
    assert list(grid.factors[0].values) == values
    cells = [cell.training for values, cell in grid.cells.items() if values]
    assert [(cell.rank, cell.alpha) for cell in cells] == [(8, 16), (32, 64)]


def test_an_ablation_at_the_studys_rank_but_another_alpha_is_no_base(study):
    [grid] = load_study(study(f"ablate: {{{RANK}: {{64: {{training.alpha: 1}}}}}}")).grids
    assert grid.factors[0].values == ("base", "64")


def test_one_ablation_at_its_base_does_not_undo_another_of_the_same_key(study):
    more = f"ablate: {{training.alpha: [7], {RANK}: {{8: {{training.alpha: 16}}, "
    [grid] = load_study(study(more + "64: {training.alpha: 128}}}")).grids
    assert [cell.training.alpha for cell in grid.cells.values()] == [128, 128, 7, 16]


def test_a_selection_searches_on_development_data_and_tests_once(study):
    path = study(GRID + f"select: {RATE}\nbaselines: gazetteer")
    assert counts(path) == (24, 24 + 8 + 1)
    suite = load_study(path)
    assert {run.factors.get(RATE) for run in suite.runs if run.at.split == "test"} == {
        "selected",
        None,
    }
    assert {side.split for c in suite.contrasts for side in c[:2]} == {"test"}
    assert [c.family for c in suite.contrasts] == ["all pairs"] * 4 + ["baselines"] * 8
    assert counts(path, only={"split": "development"}) == (24, 24)
    assert counts(path, only={"split": "test", RANK: 16, "format": "tsv"}) == (6, 8)


def test_factors_are_axes_of_only_and_of_contrasts(study):
    rules = f"""
regimes: [fine-tuned, zero-shot]
contrasts:
  - {{a: {{{RANK}: 16}}, b: {{{RANK}: 64}}, where: {{format: tsv, {RATE}: 0.0001, {WINDOW}: null}}}}
  - a: {{regime: zero-shot}}
    b: {{regime: fine-tuned, {RANK}: 16, {RATE}: 4e-4}}
    where: {{format: tsv}}
"""
    assert sides(load_study(study(GRID + rules)), RATE, RANK, WINDOW) == [
        (("0.0001", "16", "none"), ("0.0001", "64", "none")),
        (("—", "—", "none"), ("0.0004", "16", "none")),
        (("—", "—", "1000"), ("0.0004", "16", "1000")),
    ]
    assert counts(study(GRID + rules), only={RATE: "1e-4", WINDOW: None}) == (4, 6)


def test_the_command_line_has_all_three(study, cli):
    words = ["--sweep", f"{RATE}=1e-4,2e-4", "--select", RATE, "--ablate", f"{WINDOW}=[500, null]"]
    found = cli("plan", study(""), "--quick", "--json", *words).json()
    assert (found["adapters"], found["runs"]) == (8, 12)
    assert found["factors"][found["run_ids"][-1]] == {RATE: "selected", WINDOW: "500"}
    assert WINDOW in cli("plan", study(""), "--quick", *words).out.splitlines()[0]
    assert "given twice" in cli("plan", study(""), *words, *words[:2]).err
    assert "because the study sweeps" in cli("plan", study(GRID), "--window", 5).err
    assert cli("plan", study(GRID), "--quick", "--json", "--set", "sweep=null").json()["runs"] == 2


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("sweep: {training.lerning_rate: [1]}", f"line 6: sweep: .* Did you mean '{RATE}'"),
        ("ablate: {rank: [1]}", f"Did you mean '{RANK}'"),
        ("sweep: {tasks.nots.window: [1]}", f"Did you mean '{WINDOW}'"),
        ("sweep: {training.rank: {8: {training.alfa: 1}}}", "Did you mean 'training.alpha'"),
        ("sweep:\n  training.rank: [8,\n    big]", "line 8: training.rank: .*integer"),
        ("sweep: {training.rank: {8: 16}}", "expected a list of values"),
        ("sweep: {training.rank: []}", "it has no value"),
        (f"sweep: {{{RATE}: [1e-4, 0.0001]}}", "0.0001 is listed twice"),
        ("training: {rank: 8}\nsweep: {training.rank: [64, null]}", "64 and none are the same"),
        ("sweep: {formats: [tsv]}", "an axis already: list its values under `formats`"),
        ("sweep: {statistics.margin: [0.1]}", "changes no run"),
        ("sweep: {tasks.notes.protocol: [official]}", "all cells must have the same"),
        (f"sweep: {{tasks.*.window: [1], {WINDOW}: [2]}}", "set the same key"),
        ("regimes: zero-shot\nsweep: {training.rank: [8]}", "changes no run of this study"),
        (GRID + "select: training.rnk", f"Did you mean '{RANK}'"),
        (f"ablate: {{{RANK}: [8]}}\nselect: {RANK}", "under `sweep`"),
        (GRID + "tables: {t: {measures: f1, across: training.rnk}}", f"Did you mean '{RANK}'"),
        (GRID + f"tables: {{t: {{measures: f1, where: {{{RANK}: 8}}}}}}", "Choose from: 16, 64"),
    ],
)
def test_a_faulty_sweep_is_refused_with_its_cause(study, more, message):
    with pytest.raises(SpanrefError, match=message):
        plan(study(more), quick=True)


def test_the_built_in_sweeps_plan_with_no_data():
    assert counts("demo-sweep") == (12, 12 + 4 + 1)
    ablation, primary = (plan(name, quick=True) for name in ("paper-ablation", "paper-primary"))
    assert len(ablation.adapters) == 9 * len(primary.adapters)
    assert {job.id for job in primary.runs} < {job.id for job in ablation.runs}


@pytest.mark.parametrize(
    ("factor", "below", "above"),
    [
        (f"{RATE}: [5e-4, 2e-3, 8e-3]", "0.00013", "0.032"),
        ("training.epochs: [1, 2, 3]", None, "4"),
        (f"{RANK}: [128, 512]", "32", None),
        ("training.dropout: [0, 0.1]", None, "0.2"),
        (f"{RANK}: {{4: {{training.alpha: 8}}, 16: {{training.alpha: 32}}}}", None, None),
    ],
)
def test_a_selected_factor_knows_the_valid_values_beyond_its_range(study, factor, below, above):
    path = study(f"sweep: {{{factor}}}\nselect: {factor.partition(':')[0]}")
    [found] = load_study(path).grids[0].factors
    assert (found.below, found.above) == (below, above)


def test_a_search_on_one_seed_plans_the_others_for_its_winners_alone(study):
    path, seeds = study(f"{GRID}select: [{RATE}, {RANK}, {WINDOW}]"), {"seeds": [13, 17, 19]}
    assert counts(path, changes=seeds) == (72, 72 + 6)
    assert counts(path, changes=seeds | {"search.seeds": 1}) == (24 + 4, 24 + 6)


def test_table_9_has_a_study_with_only_the_runs_that_it_shows():
    whole, own = (load_study(name) for name in ("paper", "paper-table-9"))
    shown = whole.tables["table-9"].where["study"]
    assert own.tables["table-9"] == whole.tables["table-9"]
    assert [run.id for run in own.runs] == [run.id for run in whole.runs if run.at.study in shown]
