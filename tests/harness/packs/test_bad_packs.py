"""A pack that is damaged, too large or reaches outside its folder changes nothing."""

import hashlib
import json
import os
import shutil
import tempfile
import zipfile
from itertools import chain

import pytest
from spanref.corpora import SpanrefError
from spanref.harness import merge, pack, report
from spanref.harness.packs import archive


@pytest.fixture
def packed(made, tmp_path):
    return pack(made, tmp_path / "pack", without_corpus=True)


@pytest.fixture
def refused(made, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))

    def outside():
        # An earlier pack's scratch folder can go at any moment, which `rglob` does not survive.
        found = (f"{root}/{name}" for root, *names in os.walk(tmp_path) for name in chain(*names))
        return {path for path in found if "temporary/spanref-" not in path}

    def refused(source, message, data=made.parent):
        before = outside()
        with pytest.raises(SpanrefError, match=message) as raised:
            report(source, out=tmp_path / "again", data=data, run_plugins=True)
        assert outside() == before and "temporary" not in str(raised.value)

    return refused


def rewrite(packed, name, content):
    """As someone would who mends the index too."""
    (packed / name).write_text(content)
    index = json.loads((packed / "pack.json").read_text())
    index["files"][name] = hashlib.sha256(content.encode()).hexdigest()
    (packed / "pack.json").write_text(json.dumps(index))


def zipped(packed):
    return packed.with_name(shutil.make_archive(packed, "zip", packed).rpartition("/")[2])


def test_a_member_that_is_changed_or_missing(packed, refused):
    member = next(packed.glob("store/runs/*/edits.jsonl"))
    member.write_bytes(member.read_bytes().replace(b"\n", b"\r\n"))
    refused(packed, "pack: damaged: store/runs/.*/edits.jsonl has changed")
    with pytest.raises(SpanrefError, match="has changed"):
        merge(packed, packed.with_name("store"))
    assert not packed.with_name("store").exists()
    member.unlink()
    refused(zipped(packed), "edits.jsonl is missing")


@pytest.mark.parametrize("keep", [0, 100, -30])
def test_a_zip_that_is_cut_short(packed, refused, keep):
    path = zipped(packed)
    path.write_bytes(path.read_bytes()[:keep])
    refused(path, "not a pack, or a damaged one")


def test_an_index_that_is_damaged_or_of_a_later_release(packed, refused):
    index = (packed / "pack.json").read_text()
    (packed / "pack.json").write_text(index[:50])
    refused(packed, "pack: pack.json: damaged at line")
    (packed / "pack.json").write_text(index.replace('_version": 1', '_version": 2'))
    refused(packed, "stored in format 2")


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "..\\escaped", "C:/escaped"])
def test_a_member_that_would_land_outside(packed, refused, name):
    with zipfile.ZipFile(path := zipped(packed), "a") as file:
        file.writestr(name, "x")
    refused(path, "leads outside the pack's folder")
    rewrite(packed, "../escaped", "x")
    refused(packed, "leads outside the pack's folder")


def test_a_link_is_not_followed(packed, refused, tmp_path):
    (packed / "plugins").rename(tmp_path / "elsewhere")
    (packed / "plugins").symlink_to(tmp_path / "elsewhere")
    refused(packed, "plugins/piped.py' leads outside")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda study: study["runs"][0].update(run="../../x"), r"runs\[0\].run: String should"),
        (lambda study: study["plugins"][0].update(path="../pack.json"), "is missing"),
        (
            lambda study: study["tables"].update(
                {"../../x": {"measures": ["f1"], "where": {"study": ["notes"]}}}
            ),
            "would put tables/../../x",
        ),
    ],
)
def test_settings_that_name_a_place_outside(packed, refused, change, message):
    change(study := json.loads((packed / "study.json").read_text()))
    rewrite(packed, "study.json", json.dumps(study))
    refused(packed, message)


@pytest.mark.parametrize("limit", ["MOST_MEMBERS", "MOST_MEMBER_BYTES", "MOST_BYTES"])
def test_a_pack_past_a_limit(packed, refused, made, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 5)
    for source in (packed, zipped(packed)):
        refused(source, "over .* limit of")
    with pytest.raises(SpanrefError, match="limit of"):
        pack(made, packed.with_name("new.zip"))
    assert not [*packed.parent.glob("*new.zip*")]


@pytest.mark.parametrize(
    ("output", "message"),
    [([[0, 10**9]], "over the limit"), ([7], "does not hold edits"), (["x"], "changed since")],
)
def test_edits_that_do_not_give_the_outputs(packed, refused, output, message):
    name = next(packed.glob("store/runs/*/edits.jsonl")).relative_to(packed).as_posix()
    line = json.loads((packed / name).read_text().splitlines()[0])
    rewrite(packed, name, json.dumps(line | {"output": output}))
    refused(packed, message)


def test_a_corpus_that_is_absent_or_wrong(packed, refused, made, tmp_path):
    refused(packed, r"without its corpus, and notes \w+ needs \w+.jsonl. Give that", data=None)
    data = shutil.copytree(made.parent, tmp_path / "data", ignore=lambda *_: ["out"])
    lines = (data / "test.jsonl").read_text().splitlines()
    (data / "test.jsonl").write_text("\n".join(lines[1:]))
    refused(packed, "needs test.jsonl. Yours lacks 1 of its documents: d0", data)
    (data / "test.jsonl").write_text("\n".join(lines).replace("ayer", "Ayer"))
    refused(packed, "needs test.jsonl. Yours has its ids, but other texts or gold", data)


def test_no_study_s_report_is_replaced(packed, made):
    with pytest.raises(SpanrefError, match="Name a folder for its report"):
        report(packed)
    with pytest.raises(SpanrefError, match="it holds a study"):
        report(packed, out=made)
