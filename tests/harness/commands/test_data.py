"""`spanref data` against a local server, and CARMEN-I's layout on a synthetic folder."""

import hashlib
import threading
import traceback
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from spanref.corpora import Span, SpanrefError, read_builtin
from spanref.harness import fetch_data
from support.layouts import SECRET, carmen_files, distemist_files, write_files


def zipped(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def zenodo(tmp_path):
    served = tmp_path / "served"
    archive = zipped(served / "records/7614764/files/distemist_zenodo.zip", distemist_files())
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", archive=archive)
        server.shutdown()


def test_a_download_is_unpacked_checked_and_found_by_default(cli, zenodo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ("data", "distemist", "--mirror", zenodo.url, "--json")
    [first] = cli(*command).json()["corpora"]
    assert first["sha256"] == hashlib.sha256(zenodo.archive.read_bytes()).hexdigest()
    assert [count["found"] for count in first["counts"]] == [750, 8065, 250, 2598]
    assert len(read_builtin("distemist", "test")) == 250

    zenodo.archive.unlink()
    assert cli(*command).json()["corpora"] == [first | {"state": "present"}]

    edited = next(tmp_path.glob("spanref-data/**/test-7.txt"))
    edited.write_text(edited.read_text() + "!")
    assert "test-7.txt: changed or removed since it was unpacked" in cli(*command).err


@pytest.mark.parametrize(
    ("corpus", "message"), [("distemist", "not a whole zip archive"), ("symptemist", "404")]
)
def test_a_failed_download_leaves_nothing(zenodo, tmp_path, corpus, message):
    zenodo.archive.write_bytes(zenodo.archive.read_bytes()[:5000])
    with pytest.raises(SpanrefError, match=message + ".*--archive"):
        fetch_data([corpus], data=tmp_path / "data", mirror=zenodo.url)
    assert not list((tmp_path / "data").iterdir())


def test_an_archive_is_known_by_its_content_and_stays_inside_its_folder(tmp_path):
    archive = zipped(tmp_path / "download (1).zip", distemist_files() | {"../../../out.txt": ""})
    [status] = fetch_data(archives=[archive], data=tmp_path / "data")
    assert (status.corpus, status.state) == ("distemist", "unpacked")
    assert list(tmp_path.rglob("out.txt")) == [tmp_path / "data/distemist/out.txt"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (distemist_files(test=(250, 2597)), "2597 test spans, where the release has 2598"),
        ({"notes.txt": ""}, "expected the training and test tables"),
    ],
)
def test_another_release_is_refused_and_kept(tmp_path, files, message):
    archive = zipped(tmp_path / "a.zip", files)
    with pytest.raises(SpanrefError, match=message):
        fetch_data(archives=[archive], data=tmp_path)
    assert list(tmp_path.iterdir()) == [archive]


def test_the_real_corpora_have_their_releases_counts(shared_data, zenodo, tmp_path):
    states = [s.state for s in fetch_data(data=[tmp_path, shared_data], mirror=zenodo.url)]
    assert states == ["present"] * 3 + ["absent; bring your own copy"]


def test_carmen_keeps_annotated_spanish_files_even_without_spans(tmp_path):
    files = carmen_files()
    clean = read_builtin("carmen-i", "test", write_files(tmp_path / "a", files))
    assert [(d.id[-4:], len(d.spans)) for d in clean] == [("IA_1", 3), ("IA_2", 1), ("IA_3", 0)]
    assert clean[1].spans == (Span(0, 4, "ENFERMEDAD"),)

    resaved = files["CARMEN1_mappings.tsv"].replace("\n", "\r\n").replace("True", "TRUE")
    files["CARMEN1_mappings.tsv"] = f"\ufeff{resaved}\t\t\r\n"
    assert read_builtin("carmen-i", "test", write_files(tmp_path / "b", files)) == clean
    with pytest.raises(SpanrefError, match="3 documents, where the release has 458"):
        fetch_data(["carmen-i"], data=tmp_path / "a")


def test_no_error_quotes_carmen(tmp_path):
    files = carmen_files()
    files["ann/replaced/ner/CARMEN-I_IA_2.ann"] = f"T1\tHUMANO 13 21\t{SECRET}s"
    with pytest.raises(SpanrefError, match=r"IA_2\.ann, line 1.*13-21 do not select") as caught:
        read_builtin("carmen-i", "test", write_files(tmp_path, files))
    assert SECRET not in "".join(traceback.format_exception(caught.value))
