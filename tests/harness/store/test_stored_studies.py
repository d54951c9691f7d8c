"""What a release stored must open in every later one.

Each folder of stores/ is a real run of SmolLM2-135M on synthetic notes, less the weights. Never
rewrite one: add a folder for a new format version.
"""

import shutil

import pandas as pd
import pytest
from spanref.harness import report, status
from support.paths import TESTS

STORES = sorted((TESTS / "stores").iterdir())


@pytest.mark.parametrize("stored", STORES, ids=lambda path: path.name)
def test_a_stored_study_gives_the_figures_that_it_gave(stored, tmp_path):
    folder = report(shutil.copytree(stored, tmp_path / "moved")).folder
    for name in ("results.csv", "contrasts.csv"):
        then, now = pd.read_csv(stored / name), pd.read_csv(folder / name)
        pd.testing.assert_frame_equal(now[then.columns], then)
    assert {job.state for job in status(folder)} == {"done"}
    page = (folder / "report.html").read_text("utf-8")
    assert f">{pd.read_csv(stored / 'results.csv').f1.max():.3f}<" in page
