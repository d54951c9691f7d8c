"""A pack gives the report that its study gave, and says nothing of who made it."""

import json
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spanref.corpora import SpanrefError
from spanref.corpora.plugins import load_plugin
from spanref.harness import open_study, pack, report, run
from spanref.harness.packs.archive import Allowance
from spanref.harness.packs.edits import as_edits, from_edits
from support.imported_study import PLUGIN, WORDS, write_imported_study
from support.paths import TESTS
from support.plugins import forget_plugins


def files_of(path, pattern="**/*"):
    if path.is_file():
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    found = filter(lambda file: file.is_file(), path.glob(pattern))
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in found}


def figures(folder):
    return files_of(folder, "*.csv") | files_of(folder, "tables/**/*") | files_of(folder, "*.txt")


def holding(files, *words):
    forms = [form.encode() for word in words for form in (word, json.dumps(word)[1:-1])]
    return [name for name, content in files.items() if any(form in content for form in forms)]


@pytest.mark.parametrize("name", ["pack.zip", "pack"])
@pytest.mark.parametrize("without_corpus", [False, True])
def test_a_pack_gives_the_same_report(made, tmp_path, name, without_corpus):
    packed = pack(made, tmp_path / name, without_corpus=without_corpus)
    before, data = files_of(packed), made.parent if without_corpus else None
    again = report(packed, out=tmp_path / "again", data=data, run_plugins=True).folder
    assert figures(again) == figures(made)
    assert (again / "report.html").read_bytes() == (made / "report.html").read_bytes()
    assert files_of(packed) == before
    assert bool(holding(before, *WORDS[:3])) != without_corpus
    assert not holding(before | files_of(again), "alice", "my study")


@pytest.mark.slow
def test_a_reader_needs_neither_the_study_nor_torch(made, tmp_path):
    pack(made, tmp_path / "pack.zip")
    script = "import sys; sys.modules['torch'] = None; from spanref.harness.cli import main; main()"
    words = ["report", "pack.zip", "--out", "again", "--run-plugins"]
    subprocess.run([sys.executable, "-c", script, *words], cwd=tmp_path, check=True)
    assert figures(tmp_path / "again") == figures(made)


def test_packing_twice_gives_the_same_bytes(made, tmp_path):
    first, second = (pack(made, tmp_path / name).read_bytes() for name in ("a.zip", "b.zip"))
    assert first == second


def test_a_folder_that_was_zipped_by_hand(made, tmp_path):
    pack(made, tmp_path / "top" / "pack")
    (tmp_path / "top/pack/.DS_Store").write_text("x")
    zipped = shutil.make_archive(tmp_path / "by hand", "zip", tmp_path / "top")
    opened = open_study(zipped, run_plugins=True)
    assert opened.runs.f1.tolist() == open_study(made).runs.f1.tolist()
    assert set(opened.candidates.mention) >= {"Quixano", "cefalea"}


def test_adapters_go_without_their_weights_or_paths(finished, tiny_model, tmp_path):
    packed = pack(finished.folder, tmp_path / "pack", without_corpus=True)
    assert not [*packed.rglob("*.safetensors")]
    again = report(packed, out=tmp_path / "again", data=finished.folder.parent).folder
    assert figures(again) == figures(finished.folder)
    assert not holding(files_of(packed) | files_of(again), str(tiny_model.parent), "folder-2")


def test_a_study_of_the_first_release_is_packed(tmp_path):
    stored = shutil.copytree(TESTS / "stores/version-1-every-kind", tmp_path / "stored")
    packed = pack(stored, tmp_path / "pack.zip", without_corpus=True)
    again = report(packed, out=tmp_path / "again", data=stored / "inputs/test.jsonl").folder
    assert figures(again) == figures(report(stored).folder)
    assert not holding(files_of(packed) | files_of(again), "127.0.0.1", "/inputs")


@pytest.mark.parametrize("stored", sorted((TESTS / "packs").iterdir()), ids=lambda path: path.name)
def test_a_pack_of_a_release_gives_the_figures_that_it_gave(stored, tmp_path):
    """Each has edits, a restricted corpus and a plug-in. Never rewrite one."""
    report(stored / "pack.zip", out=tmp_path, data=stored / "data", run_plugins=True)
    for name in ("results.csv", "contrasts.csv"):
        then, now = pd.read_csv(stored / name), pd.read_csv(tmp_path / name)
        pd.testing.assert_frame_equal(now[then.columns], then)


def test_plugins_run_only_when_the_reader_asks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = write_imported_study(tmp_path / "study", plugins=None)
    (plugin := study.with_name("piped.py")).write_text(PLUGIN + "open('ran', 'w').close()\n")
    (other := study.with_name("other.py")).write_text(PLUGIN.replace("piped", "unrelated"))
    for path in (plugin, other):
        load_plugin(path)
    made = run(study, out="out").folder
    forget_plugins()
    (tmp_path / "ran").unlink()
    assert [p.name for p in pack(made, "pack").glob("plugins/*")] == ["piped.py"]
    with pytest.raises(SpanrefError, match=r"plugins/piped.py.*add --run-plugins"):
        report("pack", out="again")
    assert not (tmp_path / "ran").exists() and not (tmp_path / "again").exists()
    for _ in range(2):
        assert figures(report("pack", out="again", run_plugins=True).folder) == figures(made)
    assert (tmp_path / "ran").exists()


def test_a_built_in_never_stands_in_for_the_plugin_that_took_its_name(tmp_path):
    study = write_imported_study(tmp_path)
    study.write_text(
        study.read_text().replace(": piped\n", ": tsv\n").replace("- piped\n", "- tsv\n")
    )
    (tmp_path / "piped.py").write_text(PLUGIN.replace('"piped"', '"tsv"'))
    made = run(study, out=tmp_path / "out").folder
    forget_plugins()
    with pytest.raises(SpanrefError, match=r"format 'tsv' is not the built-in.*--plugin"):
        report(made)
    packed = pack(made, tmp_path / "pack")
    with pytest.raises(SpanrefError, match="add --run-plugins"):
        report(packed, out=tmp_path / "again")
    assert figures(report(packed, out=tmp_path / "again", run_plugins=True).folder) == figures(made)


def test_a_plugin_that_is_gone_or_names_a_path_is_not_packed(tmp_path):
    made = run(write_imported_study(tmp_path), out=tmp_path / "out").folder
    forget_plugins()
    (tmp_path / "piped.py").write_text(f"{PLUGIN}LEXICON = '{tmp_path}/words.txt'\n")
    with pytest.raises(SpanrefError, match=r"piped.py, line \d+: a pack may name no path"):
        pack(made, tmp_path / "pack")
    (tmp_path / "piped.py").unlink()
    with pytest.raises(SpanrefError, match=r"piped\.py is gone"):
        pack(made, tmp_path / "pack")
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved/piped.py").write_text(PLUGIN)
    load_plugin(tmp_path / "moved/piped.py")
    assert (pack(made, tmp_path / "pack") / "plugins/piped.py").read_text() == PLUGIN


@pytest.mark.slow
@pytest.mark.parametrize("without_corpus", [False, True])
def test_a_restricted_corpus_leaves_no_word_and_every_figure(
    made_restricted, tmp_path, without_corpus
):
    made = made_restricted
    load_plugin(made.with_name("piped.py"))
    packed = pack(made, tmp_path / "pack", without_corpus=without_corpus)
    assert not holding(files_of(packed), *WORDS)
    again = report(packed, out=tmp_path / "again", data=made.parent).folder
    then, now = figures(made), figures(again)
    # The plug-in's reasons for rejecting a line quote it.
    assert {name for name in then if then[name] != now[name]} <= {*holding(then, "Quixano")}
    assert then["results.csv"] == now["results.csv"]

    def under(study, changes, **more):
        return report(study, out=tmp_path / "changed", changes=changes, **more).runs

    official = {"tasks.notes.protocol": "official"}
    assert under(packed, official, data=made.parent).equals(under(made, official))
    with pytest.raises(SpanrefError, match=r"no outputs on a restricted corpus.* of ordered\."):
        under(packed, {"grounders.piped": "first"}, data=made.parent)


def test_a_study_that_was_run_source_free_is_packed_so(tmp_path):
    made = run(write_imported_study(tmp_path), out=tmp_path / "out", source_free=True).folder
    assert not holding(files_of(pack(made, tmp_path / "pack.zip")), *WORDS)


def test_an_unfinished_study_and_a_taken_name_are_refused(made, tmp_path):
    (tmp_path / "taken.zip").write_text("mine")
    with pytest.raises(SpanrefError, match="already exists"):
        pack(made, tmp_path / "taken.zip")
    copied = shutil.copytree(made, tmp_path / "out")
    shutil.rmtree(next(copied.glob("store/runs/*/generations.jsonl")).parent)
    with pytest.raises(SpanrefError, match=r"1 of the study's \d+ runs are not finished"):
        pack(copied, tmp_path / "pack")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "taken.zip"]


@given(st.text('ab 头\n"\\🙂\u2028\x85', max_size=40), st.data())
def test_edits_give_back_every_byte_and_keep_no_stretch_of_the_text(text, data):
    pieces = st.one_of(st.text(max_size=4), st.slices(len(text) or 1).map(text.__getitem__))
    output, reasoning = ("".join(data.draw(st.lists(pieces, max_size=6))) for _ in range(2))
    line = {"id": "d", "output": output + "\ud83d", "reasoning": reasoning, "start": 0}
    stored = (json.dumps(line, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
    edits = as_edits(stored, {"d": text})
    assert from_edits(edits, {"d": text}, Allowance()) == stored
    kept = [own for key in ("output", "reasoning") for own in json.loads(edits)[key]]
    stretches = [text[n : n + 3] for n in range(len(text) - 2)] + ["头"] * ("头" in text)
    assert not any(s in own for own in kept if isinstance(own, str) for s in stretches)
