"""Damaged files give documents or a message, and damaged outputs a score, never another error.

SPANREF_FUZZ sets the number of damaged copies of each file.
"""

import json
import os
import random
import re
from contextlib import suppress

import pytest
from spanref.corpora import Document, InputFile, Layout, Query, Span, SpanrefError, read_corpus
from spanref.corpora.parsing.form import claims
from spanref.corpora.predictions import read_predictions
from spanref.formats import get_format
from spanref.formats.registry import FORMATS
from spanref.harness import audit, evaluate, roundtrip, score
from spanref.harness.catalogue import load_study
from spanref.scorers import Generation
from support import other_forms
from support.batches import ANSWERED, FAILED
from support.corpora import CASES

COPIES = int(os.environ.get("SPANREF_FUZZ", 150))
TEXT = "Ali Can\nVan 🤒"
CORPUS = [Document("d", TEXT, (Span(0, 7, "PER"),))]
SPAN = {"start": 0, "end": 7, "text": "Ali Can"}
RESULT = {"result": [{"type": "labels", "value": SPAN | {"labels": ["PER"]}}]}
RECORDS = {
    "own.jsonl": {
        "id": "d",
        "text": TEXT,
        "spans": [SPAN | {"label": "PER"}],
        "token_offsets": [[0, 3]],
    },
    "doccano.jsonl": {"id": 1, "text": TEXT, "label": [[0, 7, "PER"]]},
    "columns.jsonl": {"text": TEXT, "spans": {"start": [0], "end": [7], "label": ["PER"]}},
    "tags.jsonl": {"tokens": ["Ali", "Can"], "ner_tags": ["B-PER", "I-PER"]},
    "nested.jsonl": {"sentences": [["Ali"], ["Van"]], "ner": [[[0, 0, "PER"]], [[1, 1, "LOC"]]]},
    "studio.json": [{"id": 1, "data": {"text": TEXT}, "annotations": [RESULT]}],
}
FILES = {name: json.dumps(record) for name, record in RECORDS.items()} | {
    "a.conll": "-DOCSTART- -X- O\n\n# id = 1\nAli NN B-PER\nCan NN I-PER\n\nVan NN B-LOC\n",
    "brat/d.ann": "T1\tPER 0 7;8 11\tAli Can Van\nR1\tIn Arg1:T1\nT2\tLOC 8 11\tVan\n",
    "p.csv": 'id,label,start,end,text\nd,PER,0,7,"Ali Can"\nd,LOC,8,11,Van\n',
    "p.tsv": "filename\tlabel\toff0\toff1\tspan\nd\tPER\t0\t7\tAli Can\n",
    "g.jsonl": '{"id": "d", "output": "Van\\tPER", "finish_reason": "stop", "query": 0}',
    "g.csv": 'id,output,query\nd,"Van\tPER",0\n',
    "s.yaml": (
        "extends: demo\ntasks:\n  t: {train: {path: a, fields: {id: n}}, test: b, development: 3}\n"
        "baselines: [crf, {kind: encoder, epochs: 2}]\ntraining_sizes: [5, all]\n"
        "contrasts:\n  - {a: tsv, b: {system: crf}, where: {regime: fine-tuned}}\n"
    ),
}
PIECES = [
    *'"\\\t\n\r\x00 ,;:[]{}-#*&!🤒',
    "",
    "null",
    "true",
    "-1",
    "0",
    "1e999",
    "NaN",
    "9" * 5000,
]
PIECES += ["[]", "{}", "[[]]", '""', "[null]", '{"a": []}', '"\\ud83e"', '"\\u0000"', "[" * 3000]


def damaged(content, chance):
    """Whole values are replaced as often as single characters, so that much of it still parses."""
    for _ in range(chance.randint(1, 3)):
        places = [
            *re.finditer(
                chance.choice([r'"[^"]*"|\w+', r"\[[^][]*]|{[^{}]*}|\w+", "(?s)."]), content
            )
        ]
        if places:
            start, end = chance.choice(places).span()
            content = (
                content[:start] + chance.choice([*PIECES, chance.choice(places)[0]]) + content[end:]
            )
    return content


def use(name, path):
    if name == "s.yaml":
        load_study(path)
    elif name.startswith("g."):
        evaluate(CORPUS, path, "tsv")
    elif name.startswith("p."):
        score(CORPUS, path)
    else:
        corpus = read_corpus(path.parent if name.endswith(".ann") else path)
        audit(corpus)
        roundtrip(corpus, "ixml")


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(write, name):
    write("brat/d.txt", TEXT)
    use(name, write(name, FILES[name]))
    chance, taken = random.Random(name), 0
    for _ in range(COPIES):
        content = damaged(FILES[name], chance)
        try:
            with suppress(SpanrefError):
                use(name, write(name, content))
                taken += 1
        except Exception as error:
            pytest.fail(f"{error!r} for {content[:600]!r}")
    assert 0 < taken < COPIES


@pytest.mark.parametrize(
    "path", sorted(CASES.glob("*/*")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_damaged_file_of_any_form_is_read_or_refused(write, path):
    chance, refused = random.Random(path.parent.name), 0
    [claimant], original = claims(InputFile(path)), path.read_text("utf-8")
    for number in range(COPIES // 3):
        content = damaged(original, chance)
        # A form that is named gets files that it would not have recognised.
        form = claimant.name if number % 2 else None
        copy = write(path.name, content)
        try:
            corpus = read_corpus(copy, layout=Layout(form=form))
            read_predictions(copy, corpus, layout=Layout(form=form))
        except SpanrefError:
            refused += 1
        except Exception as error:
            pytest.fail(f"{error!r} for {content[:900]!r}")
    assert refused


@pytest.mark.parametrize("name", other_forms.CORPORA | other_forms.PREDICTIONS)
def test_a_damaged_file_from_elsewhere_is_read_or_refused(write, name):
    chance, refused = random.Random(name), 0
    form = (other_forms.CORPORA | other_forms.PREDICTIONS)[name][0]
    # DKPro's types take a tenth of a second to load.
    for number in range(COPIES // (15 if form == "xmi" else 3)):
        content = damaged(other_forms.content_of(name), chance)
        copy, layout = write(f"f/{name}", content), Layout(form=form if number % 2 else None)
        try:
            corpus = [Document("d", other_forms.TEXT, ())]
            if name in other_forms.CORPORA:
                corpus = read_corpus(copy if number % 3 else copy.parent, layout=layout)
            read_predictions(copy, corpus, layout=layout)
        except SpanrefError:
            refused += 1
        except Exception as error:
            pytest.fail(f"{error!r} for {content[:900]!r}")
    assert refused


@pytest.mark.parametrize("maker", ANSWERED)
def test_a_damaged_batch_is_scored_or_refused(write, maker):
    chance, refused = random.Random(maker), 0
    for _ in range(COPIES):
        line = chance.choice([*ANSWERED[maker], *FAILED[maker]])
        content = damaged(json.dumps({"key": "d", "custom_id": "d", **line}), chance)
        try:
            evaluate(CORPUS, write("b.jsonl", content), "mjson")
        except SpanrefError:
            refused += 1
        except Exception as error:
            pytest.fail(f"{error!r} for {content[:900]!r}")
    assert 0 < refused < COPIES


@pytest.mark.slow
@pytest.mark.parametrize("fmt", FORMATS.names())
def test_a_damaged_output_is_scored(fmt):
    spans = [Span(0, 7, "PER"), Span(4, 7, "PER"), Span(8, 11, "PER")]
    target, chance = (
        get_format(fmt).serialise(Query("d", 0, TEXT, ("PER",)), spans),
        random.Random(fmt),
    )
    scores, forgiving = set(), "aligned" if "copy" in get_format(fmt).supplies else "ordered"
    for _ in range(COPIES):
        output = [Generation("d", damaged(target, chance))]
        for grounder in (None, f"{forgiving}+tolerant+lenient"):
            found = evaluate(CORPUS, output, fmt, grounder=grounder)
            scores.add(found.as_dict()["recall"])
    assert scores == {0, 1}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.yaml", "tasks: " + "[" * 1000, "nested too deeply"),
        ("s.yaml", '"\\ud83e": a', "line 1: an escape here is no character"),
        ("a.jsonl", '{"text": "a", "label": [[0, 1, "\\ud83e"]]}', "half a surrogate pair"),
    ],
    ids=["deep", "key", "label"],
)
def test_what_python_cannot_hold_is_refused(write, name, content, message):
    with pytest.raises(SpanrefError, match=message):
        use(name, write(name, content))


def test_a_marked_space_that_a_tolerance_folds_away_is_not_grounded():
    found = evaluate(CORPUS, [Generation("d", "@@\t##-x")], "gpt-ner", grounder="aligned+tolerant")
    assert found.as_dict()["tp"] == 0 < len(found.traces[0].candidates)
