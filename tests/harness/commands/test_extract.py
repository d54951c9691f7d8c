"""`extract`, with a really trained run and with a prompted model."""

import shutil

import pytest
from spanref.corpora import Document, Span, SpanrefError, read_corpus
from spanref.harness import extract, run
from support.chat_server import find_tos
from support.studies import write_study

pytestmark = pytest.mark.usefixtures("bare_reports")


@pytest.fixture
def trained(finished):
    return finished.folder


def test_a_trained_run_reads_a_text_longer_than_its_context(trained, cli, write, tmp_path):
    text = "Con tos 15.\r\n" * 100 + "Sin más 15."
    write("new/long.txt", text)
    write("new/empty.txt", "")
    out = tmp_path / "found.jsonl"
    done = cli("extract", tmp_path / "new", "--run", trained, "--only", "format=tsv", "--out", out)
    spans = tuple(Span(13 * n + 4, 13 * n + 7, "S") for n in range(100))
    assert read_corpus(out) == [Document("empty", ""), Document("long", text, spans)]
    assert "1 candidates could not be located" in done.err
    assert "exists already" in cli("extract", tmp_path / "new", "--run", trained, "--out", out).err


def test_a_prompted_run_is_applied_without_the_adapter(trained):
    [found] = extract(
        [Document("d", "Con tos 15.")],
        run=trained,
        only={"format": "tsv", "regime": "two-shot", "example_seed": 13},
    )
    assert (found.spans, found.truncated) == ((), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"choose by format \(ojson, tsv\)"),
        ({"only": {"format": "ixml"}}, "unknown format among the finished runs"),
        ({"model": "other"}, "either --run"),
    ],
)
def test_the_run_must_be_clear(trained, options, message):
    with pytest.raises(SpanrefError, match=message):
        extract([Document("d", "tos")], run=trained, **options)


def test_a_changed_adapter_is_refused(trained, tmp_path):
    copy = shutil.copytree(trained, tmp_path / "copy")
    for weights in copy.glob("store/adapters/*/*.safetensors"):
        weights.write_bytes(b"other")
    with pytest.raises(SpanrefError, match="not the adapter that made this run"):
        extract([Document("d", "tos")], run=copy, only={"format": "tsv"})


def test_a_model_that_moved_with_its_study_is_found(tiny_model, tmp_path):
    model = shutil.copytree(tiny_model, tmp_path / "then/model")
    keys = {"formats": "tsv", "regimes": "zero-shot", "contrasts": []}
    run(write_study(tmp_path / "then", model, **keys), out=tmp_path / "then/out")
    moved = (tmp_path / "then").rename(tmp_path / "now")
    assert [found.id for found in extract([Document("d", "tos")], run=moved / "out")] == ["d"]


def test_a_prompted_model_gets_definitions_and_examples(server, cli, write):
    pytest.importorskip("openai")
    server.answer = lambda request: f"```json\n{find_tos(request)}\n```"
    examples = write(
        "e.jsonl", [{"id": "e", "text": "asma", "spans": [{"start": 0, "end": 4, "label": "S"}]}]
    )
    found = cli(
        *(
            "extract",
            write("note.txt", "\ufeff🤒 tos y tos"),
            "--model",
            "m",
            "--server",
            server.url,
        ),
        *("--label", "S=síntomas", "--examples", examples, "--grounder", "ordered+lenient"),
    ).json()
    assert [(s["start"], s["end"], s["text"]) for s in found["spans"]] == [
        (3, 6, "tos"),
        (9, 12, "tos"),
    ]
    first, example, _ = (message["content"] for message in server.requests[0]["messages"])
    assert "S: síntomas" in first and '"asma"' in example
