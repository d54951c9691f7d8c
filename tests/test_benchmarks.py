"""Every benchmark at a tiny size and in one process, so that none rots. No figure is a result."""

import sys
from importlib import import_module

import pytest
from spanref.corpora import read_builtin
from spanref.harness import run
from support.needs import needs_program
from support.paths import PROJECT
from support.studies import SHORT_STUDY, write_study

FOLDER = PROJECT / "benchmarks"
SYNTHETIC = "synthetic-es"

pytestmark = pytest.mark.slow


@pytest.fixture
def shrunk(monkeypatch, caplog):
    """A benchmark's module with these globals, which reads a few synthetic notes for any corpus."""
    monkeypatch.syspath_prepend(FOLDER)
    caplog.set_level("WARNING", "spanref")  # So that the level that a benchmark sets is undone.

    def shrunk(name, **values):
        module = import_module(name)
        usual = {
            "in_new_process": lambda function, *arguments: function(*arguments),
            "read_builtin": lambda _, part, data: read_builtin(SYNTHETIC, part)[:12],
        }
        for key, value in ({k: v for k, v in usual.items() if hasattr(module, k)} | values).items():
            monkeypatch.setattr(module, key, value)
        return module

    yield shrunk
    for path in FOLDER.glob("*.py"):
        sys.modules.pop(path.stem, None)


def test_every_benchmark_is_run_here():
    names = {path.stem for path in FOLDER.glob("*.py")} - {"workload"}
    assert [name for name in names if f"test_{name}" not in globals()] == []


def test_training(shrunk, tiny_model, tmp_path, capsys):
    short = SHORT_STUDY | {"training": {"rank": 4, "dropout": 0, "epochs": 1, "batch_size": 4}}
    shrunk("training", STUDY=write_study(tmp_path, tiny_model, **short)).main(tmp_path, "reports")
    said = capsys.readouterr().out
    assert said.count("the last losses differ by 0.0") == 3
    assert "GFLOPS" in said


def test_generation(shrunk, finished, capsys):
    study, store = finished.folder.parent / "study.yaml", finished.folder / "store"
    shrunk("generation").main(study, study.parent, store, "format=tsv", "regime=fine-tuned")
    assert capsys.readouterr().out.count("8 of 8 the same") == 3


def test_loops(shrunk, finished, capsys):
    study = finished.folder.parent / "study.yaml"
    loops = shrunk("loops", STUDY=study, CORPORA=["any"], FEWEST_TOKENS=1)
    loops.compare(study.parent, finished.folder / "store")
    loops.check_gold(study.parent)
    said = capsys.readouterr().out
    assert "tokens saved: 0" in said
    assert "any: 0 of" in said


def test_confidence(shrunk, finished, copied, capsys, bare_reports):
    only = {"regime": "fine-tuned", "format": "tsv"}
    run(finished.folder.parent / "study.yaml", out=copied, only=only, changes={"confidence": True})
    shrunk("confidence").main(copied)
    assert "geometric mean: 8 spans, ece " in capsys.readouterr().out


def test_constraints(shrunk, tiny_model, tmp_path, capsys):
    keys = {"regimes": "zero-shot", "formats": "tsv", "constraints": "source", "contrasts": []}
    run(write_study(tmp_path, tiny_model, **keys), out=tmp_path)
    shrunk("constraints").main(tmp_path)
    assert "transformers zero-shot tsv 8 " in capsys.readouterr().out


def test_ceilings(shrunk, tiny_model, capsys):
    tokenizer = pytest.importorskip("tokenizers").Tokenizer
    loaded = tokenizer.from_file(str(tiny_model / "tokenizer.json"))
    shrunk("ceilings", CORPORA=["any"]).main("", loaded)
    assert "any, anchored, its own: precision 1.0000" in capsys.readouterr().out


def test_cells(shrunk, roomy_model, tmp_path, capsys):
    shrunk("reporting")
    tiny = {"RATES": [1e-4], "RANKS": [4, 8], "MOST_EPOCHS": 2, "TRIES": 1}
    shrunk("cells", **tiny, CORPUS=SYNTHETIC, MODEL=str(roomy_model)).main(tmp_path)
    assert "reporting 8 cells" in capsys.readouterr().out


def test_grounding(shrunk, capsys):
    shrunk("grounding", CORPORA=["any"], SEEDS=[0], REPEATS=100).main("")
    assert "any\taligned: miscopied\t100.00%" in capsys.readouterr().out


def test_growth(shrunk, capsys):
    # Collecting garbage before each of its steps would take over a minute.
    shrunk("growth", DOCUMENTS=10, REPEATS=10, TRIES=1, start_afresh=lambda: None).main("")
    assert "one item 10 times" in capsys.readouterr().out


def test_reporting(shrunk, tmp_path, capsys):
    tiny = {"CORPUS": SYNTHETIC, "SEEDS": [0], "SYSTEMS": 1, "read_builtin": read_builtin}
    shrunk("reporting", **tiny).main(tmp_path)
    assert "times as long as scoring alone" in capsys.readouterr().out


def test_page(shrunk, tmp_path, capsys):
    needs_program("chromium")
    shrunk("reporting", CORPUS=SYNTHETIC, read_builtin=read_builtin)
    shrunk("page", SYSTEMS=[1], SEEDS=[0], REPEATS=1).main(tmp_path)
    assert "search two runs" in capsys.readouterr().out


def test_seeds(shrunk, capsys):
    shrunk("seeds", NULL_TRIALS=1, GAIN_TRIALS=1, DEVIATIONS=[0]).main()
    assert "Monte Carlo standard error" in capsys.readouterr().out
