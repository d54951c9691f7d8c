"""Sweeps that really train the tiny model."""

import json

import pandas as pd
import pytest
from support.needs import needs_model

needs_model()

from spanref.corpora import SpanrefError
from spanref.harness import plan, report, run, status
from support.studies import stored, write_study

RATE, RANK, LIMIT = "training.learning_rate", "training.rank", "generation.max_new_tokens"
BRIEF = {
    "regimes": "fine-tuned",
    "formats": "tsv",
    "contrasts": [],
    "training": {"method": "lora", "rank": 8, "learning_rate": 0.01, "epochs": 2, "batch_size": 4},
    "generation": {"engine": "transformers", "max_new_tokens": 8},
}


def counts(out):
    return len(stored(out, "*.safetensors")), len(stored(out, "generations.jsonl"))


def test_a_grid_and_an_ablation_share_every_job_that_they_can(tiny_model, tmp_path):
    keys = BRIEF | {"regimes": ["fine-tuned", "zero-shot"], "baselines": "gazetteer"}
    study, out = write_study(tmp_path, tiny_model, **keys), tmp_path / "out"
    grid = {"sweep": {RANK: [4, 8], LIMIT: [6, 8]}}
    expected = plan(study, out=out, changes=grid)
    rows = run(study, out=out, changes=grid).runs
    assert counts(out) == (len(expected.adapters), len(expected.runs) - 1) == (2, 4 + 2)
    assert rows[[RANK, LIMIT]].values.tolist() == [
        *(["4", "6"], ["4", "8"], ["8", "6"], ["8", "8"]),
        *(["—", "6"], ["—", "8"], ["—", "—"]),
    ]
    assert list(rows.limit[:6]) == [6, 8] * 3
    configs = stored(out, "adapter_config.json")
    ranks = {path.parent.name: json.loads(config)["r"] for path, config in configs.items()}
    assert [ranks[key] for key in rows.adapter_key[:4]] == [4, 4, 8, 8]
    used = sum(path.stat().st_size for path in out.glob("store/[ar]*/*/*"))
    assert expected.bytes_left == pytest.approx(used, rel=0.2)

    ablation = {"ablate": {RANK: [4, 8], LIMIT: [6], "training.weight_decay": [0.1]}}
    assert [*plan(study, out=out, changes=ablation).states.values()].count("to do") == 2
    found = run(study, out=out, changes=ablation)
    assert counts(out) == (3, 7)
    assert list(found.contrasts.family) == ["ablation"] * 4
    assert len(pd.read_csv(out / "tables/losses.csv").dropna(subset="development, best")) == 3


def test_each_format_gets_its_own_learning_rate(tiny_model, tmp_path):
    search = {"sweep": {RATE: [1e-5, 0.01, 0.02]}, "select": RATE, "formats": ["tsv", "ojson"]}
    keys = BRIEF | search | {"training": BRIEF["training"] | {"epochs": 8}}
    run(write_study(tmp_path, tiny_model, **keys), out=tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out/results.csv")
    assert rows.split.value_counts().to_dict() == {"development": 6, "test": 2}
    assert counts(tmp_path / "out") == (6, 8)
    tried, tested = (rows[rows.split == split] for split in ("development", "test"))
    best = tried.loc[tried.groupby("format", sort=False).f1.idxmax()]
    assert (
        tested[[RATE, "adapter_key"]].values.tolist() == best[[RATE, "adapter_key"]].values.tolist()
    )
    assert tested[RATE].nunique() == 2  # ojson never fits the limit, so its first value stands.


def test_a_diverged_cell_fails_alone_and_only_loses_the_search(tiny_model, tmp_path, monkeypatch):
    pytest.importorskip("tensorboard")
    from support.tensorboard_runs import tensorboard_runs

    search = {"sweep": {RATE: [1e30, 0.01]}, "select": RATE, "tracking": "tensorboard"}
    study = write_study(tmp_path, tiny_model, text="Con tos, Zebulon {}.", **BRIEF | search)
    out, failure = tmp_path / "out", rf"1 job failed.\n.* {RATE}=1e\+30: training diverged after"
    with pytest.raises(SpanrefError, match=failure):
        run(study, out=out)
    rows = report(out).runs
    assert rows[[RATE, "finished", "diverged"]].values.tolist() == [
        *(["1e+30", False, True], ["0.01", True, False], ["0.01", True, False])
    ]
    assert [job.state for job in status(out)] == ["failed", "done", "failed", "done", "done"]
    assert [*plan(study, out=out).states.values()].count("diverged") == 2
    page = (out / "report.html").read_text("utf-8")
    assert (page.count('<figure class="diverged"'), page.count("<figure")) == (1, 2)
    assert "runs are missing" not in page

    monkeypatch.setattr("spanref.harness.training.trainer.train_adapter", None)
    with pytest.raises(SpanrefError, match=failure):
        run(study, out=out)

    tracked = tensorboard_runs(out / "store/tracking").values()
    assert sorted((t.parameters[RATE], t.failed, sorted(t.metrics)[0]) for t in tracked) == [
        ("0.01", False, "eval/development_loss"),
        *[("0.01", False, "eval/f1")] * 2,
        ("1e+30", True, "train/loss"),
    ]
    files = (path for path in (out / "store/tracking").rglob("*") if path.is_file())
    assert not any(b"Zebulon" in path.read_bytes() for path in files)
