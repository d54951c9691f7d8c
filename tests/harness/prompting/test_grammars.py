"""What the grammars allow, and constrained runs on a tiny model."""

import json
import random
import re
from dataclasses import replace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("llguidance")

from spanref.corpora import Document, Query, Span, SpanrefError
from spanref.formats import get_format
from spanref.harness import evaluate, plan, run
from spanref.harness.prompting.grammars import conforms, random_output
from spanref.scorers import Generation

LABELS = ("A", "AB")
PIECES = [*'\t\n\r\\"<>[]|@#( =\x00\x7f🤒é', "<A", "<A data-span=", "tos", "tos ", "aa"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def allows(fmt, text, output, constraint="source"):
    return conforms(get_format(fmt).grammar(Query("d", 0, text, LABELS), constraint), output)


@pytest.mark.parametrize(
    "fmt", ["ixml", "tags", "brackets", "occjson", "mjson", "tsv", "lines", "anchored"]
)
@settings(max_examples=25)
@given(text=texts, seed=st.integers(0, 999))
def test_all_that_source_allows_is_parsed_and_in_the_text(fmt, text, seed):
    grammar = get_format(fmt).grammar(Query("d", 0, text, LABELS), "source")
    if (output := random_output(grammar, random.Random(seed), "")) is not None:
        found = evaluate([Document("d", text)], [Generation("d", output)], fmt, labels=LABELS)
        assert found.traces[0].fully_parsed
        assert found.routes["absent"] == 0
        assert found.routes["bad_reference"] == 0 or fmt in ("mjson", "tsv", "lines", "anchored")


@pytest.mark.slow
@settings(max_examples=25)
@given(st.text('ab "', min_size=1, max_size=9))
def test_an_occurrence_number_is_allowed_exactly_if_it_exists(text):
    for mention in {text[a:b] for b in range(len(text) + 1) for a in range(b)} | {"c"}:
        times = text.count(mention)
        for number in {0, max(times - 1, 0), times}:
            item = {"text": mention, "label": "A", "occurrence": number}
            output = json.dumps({"entities": [item]}, separators=(",", ":"))
            assert allows("occjson", text, output) == (number < times)


@pytest.mark.parametrize("constraint", ["syntax", "source"])
def test_ixml_may_nest_and_cross_but_not_misnumber(constraint):
    text, spans = "a < b c d", [Span(0, 5, "A"), Span(2, 3, "AB"), Span(4, 9, "A")]
    target = get_format("ixml").serialise(Query("d", 0, text, LABELS), spans)
    assert allows("ixml", text, target, constraint)
    assert not allows("ixml", text, target.replace("s0001", "s0000"), constraint)
    assert not allows("ixml", text, re.sub('<AB [^>]*"end"/>', "", target), constraint)
    assert allows("ixml", text, target.replace("c", "x"), constraint) == (constraint == "syntax")


def test_a_long_copy_can_end():
    text = "Con tos y asma. " * 300 + "Fin"
    assert allows("ixml", text, text)
    assert not allows("ixml", text, text[:-1])


@pytest.fixture
def study(write, tiny_model):
    pytest.importorskip("peft")
    span = {"start": 4, "end": 7, "label": "S"}
    write("test.jsonl", [{"id": n, "text": f"Con tos {n}.", "spans": [span]} for n in range(6)])
    settings = {
        "tasks": {"t": {"test": "test.jsonl"}},
        "models": str(tiny_model),
        "formats": ["tags", "tsv"],
        "regimes": "zero-shot",
        "constraints": ["none", "source"],
        "generation": {"engine": "transformers", "max_new_tokens": 150},
        "contrasts": [{"a": {"constraint": "source"}, "b": {"constraint": "none"}}],
    }
    return write("study.yaml", yaml.safe_dump(settings))


def test_constraints_are_an_axis_of_a_study(study, tmp_path):
    results = run(study, out=tmp_path / "out")
    runs = results.runs.set_index(["constraint", "format"])
    assert runs.run_key.nunique() == 4
    assert runs.loc["source", "tsv"].candidates > 0 == runs.loc["none", "tsv"].candidates
    assert runs.loc["source"].absent.sum() == 0
    assert list(results.contrasts.constraint_a) == ["source"] * 2
    assert (
        "constrained to the syntax and the source" in (results.folder / "methods.txt").read_text()
    )
    assert len(plan(study, only={"constraint": "source"}, quick=True).runs) == 2


def test_forward_grounds_every_candidate_of_a_run(study, tmp_path):
    changes = {"constraints": "forward", "formats": ["tsv", "distinct"], "contrasts": []}
    runs = run(study, out=tmp_path / "out", changes=changes).runs
    assert runs.candidates.all() and not (runs.absent.any() or runs.bad_reference.any())


def test_forward_is_refused_where_it_cannot_hold(study, tmp_path, monkeypatch):
    from spanref.harness.engines.transformers_engine import TransformersEngine

    changes = {"constraints": "forward", "contrasts": []}
    with pytest.raises(SpanrefError, match="'ojson' has no grammar for `forward`"):
        run(study, out=tmp_path / "out", changes=changes | {"formats": "ojson"})
    monkeypatch.setattr(TransformersEngine, "follows_lists", False)
    with pytest.raises(SpanrefError, match="cannot keep a list to the constraint"):
        run(study, out=tmp_path / "out", changes=changes)


@pytest.mark.parametrize(
    ("dropped", "message"), [(1, "engine ignores constraints"), (2, "output breaks the constraint")]
)
def test_an_engine_that_drops_a_constraint_is_caught(
    study, tmp_path, monkeypatch, dropped, message
):
    from spanref.harness.engines.transformers_engine import TransformersEngine

    real = TransformersEngine.generate

    def careless(engine, requests):
        grammars = requests.grammars if len(requests.prompts) < dropped else None
        return real(engine, replace(requests, grammars=grammars))

    monkeypatch.setattr(TransformersEngine, "generate", careless)
    with pytest.raises(SpanrefError, match=message):
        run(study, out=tmp_path / "out", only={"constraint": "source"})
    assert not list(tmp_path.glob("out/store/runs/*"))
