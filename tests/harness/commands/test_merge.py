"""Merging stores, so that nothing is run again."""

import json
import shutil

import pytest
from spanref.corpora import SpanrefError
from spanref.harness import merge, pack, plan, report, run
from spanref.harness.store.keys import file_digest
from spanref.harness.store.records import WEIGHTS
from support.imported_study import write_imported_study

pytestmark = pytest.mark.usefixtures("bare_reports")


def states(study, out):
    return set(plan(study, out=out).states.values())


def test_two_machines_each_run_half(tmp_path, cli, own_registries):
    study = write_imported_study(tmp_path, votes=None, sweep=None, select=None)
    for system in ("m", "crf"):
        run(study, out=tmp_path / system, only={"system": system})
    assert states(study, tmp_path / "m") != {"stored"}
    done = cli("merge", tmp_path / "crf", "--into", tmp_path / "m")
    assert "Added 0 adapters and 2 runs" in done.out
    assert states(study, tmp_path / "m") == {"stored"}
    assert not cli("merge", tmp_path / "crf/store", "--into", tmp_path / "m", "--json").json()[
        "added"
    ]


def test_a_pack_and_then_its_weights(finished, tmp_path):
    study, out = finished.folder.with_name("study.yaml"), tmp_path / "new"
    packed = pack(finished.folder, tmp_path / "pack.zip", without_corpus=True)
    merge(packed, out / "store", data=study.parent)
    assert states(study, out) == {"stored"}
    assert run(study, out=out).runs.equals(finished.runs)
    assert not [*out.rglob(WEIGHTS)]
    assert merge(finished.folder, out).added == {"adapter": 2}
    assert len([*out.rglob(WEIGHTS)]) == 2


def test_other_weights_under_one_key_change_no_result(finished, copied, tmp_path):
    other = shutil.copytree(copied, tmp_path / "other")
    for weights in other.rglob(WEIGHTS):
        weights.write_bytes(weights.read_bytes()[:-4] + b"else")
        with pytest.raises(SpanrefError, match="changed since it was stored"):
            merge([copied, other], tmp_path / "new")
        record = json.loads(weights.with_name("record.json").read_text())
        record["weights_sha256"] = file_digest(weights)
        weights.with_name("record.json").write_text(json.dumps(record))
    assert not (tmp_path / "new").exists()
    assert len(merge(other, copied).differing) == 2
    assert report(copied).runs.equals(finished.runs)


def test_a_folder_that_is_no_store_is_left_alone(copied, tmp_path):
    with pytest.raises(SpanrefError, match="into itself"):
        merge(copied / "store", copied)
    with pytest.raises(SpanrefError, match="no store here"):
        merge(copied, tmp_path)
