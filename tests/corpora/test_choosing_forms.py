"""Which form reads a file, what is said about it, and the options that it must have a use for."""

import random
from itertools import pairwise
from pathlib import Path

import pytest
from spanref.corpora import Document, InputFile, Layout, Span, SpanrefError, read_corpus
from spanref.corpora.errors import discreetly
from spanref.corpora.parsing.form import FORMS, claims
from spanref.corpora.predictions import read_predictions
from spanref.experiments.planning.task_data import load_task
from spanref.harness import convert
from spanref.harness.catalogue import load_study
from support.corpora import BOTH, CASES, TEXT, mentions
from support.manual import example
from support.paths import PROJECT

CONLL = "Orla\tB-PER\nVenn\tI-PER\nleft\tO\nBrindle\tB-LOC\n.\tO\n"
RECORD = {"id": "1", "text": TEXT, "spans": [[0, 9, "PER"], [15, 22, "LOC"]]}
SAMPLES = {
    "cluener": "20f-cluener/in.json",
    "conll": "03-token-numbers/dashed.tsv",
    "conllu": "20b-conllu/in.conllu",
    "doccano": "09-doccano/in.jsonl",
    "dygie": "02-dygie/pred.jsonl",
    "gliner": "19-gliner/in.json",
    "hipe": "17-hipe/in.tsv",
    "jsonl": "21-conll-export/in.jsonl",
    "label-studio": "08-upload-path/in.json",
    "langextract": "13b-langextract/pred.jsonl",
    "prodigy": "04-prodigy-answers/in.jsonl",
    "pubtator": "20a-pubtator/in.txt",
    "spacy": "20d-spacy-doc/in.jsonl",
    "token-spans": "23-sentence-rows/in.jsonlines",
    "token-tags": "07-own-text/in.jsonl",
    "w2ner": "20e-w2ner/in.json",
    "webanno": "20g-webanno/in.tsv",
}
OF_ANSWERS = ["answer-table", "answers", "anthropic-batch", "gemini-batch", "openai-batch"]


def claimed_by(path):
    return [form.name for form in claims(InputFile(path))]


@pytest.mark.parametrize("name", SAMPLES)
def test_one_form_claims_a_file_and_any_other_reads_or_refuses_it(name):
    assert claimed_by(CASES / SAMPLES[name]) == [name]
    refusals = 0
    for other in FORMS.names():
        try:
            read_corpus(CASES / SAMPLES[name], layout=Layout(form=other))
        except SpanrefError:
            refusals += 1
    assert refusals > len(SAMPLES) / 2


def test_every_form_is_in_the_manual():
    manual = "".join(
        (PROJECT / f"docs/{page}.md").read_text("utf-8") for page in ("corpora", "systems")
    )
    assert [name for name in FORMS.names() if f"| `{name}` |" not in manual] == []


# Words that look like the marks of other forms.
WORDS = [
    "Orla",
    "é",
    "#",
    "#tag",
    "O",
    "B-X",
    "7",
    "1-1",
    "_",
    '"',
    "{",
    "[",
    "1|t|x",
    "TOKEN",
    "🎉",
]


def random_corpus(chance):
    corpus = []
    for number in range(1, chance.randint(2, 5)):
        words = ["Tam", *chance.choices(WORDS, k=chance.randint(1, 6))]
        chance.shuffle(words)
        text, tokens, spans = " ".join(words), [], []
        for word in words:
            start = tokens[-1][1] + 1 if tokens else 0
            tokens.append((start, start + len(word)))
        cuts = sorted(chance.sample(range(len(words) + 1), chance.choice([0, 2, 2, 3])))
        for first, end in pairwise(cuts):
            label = chance.choice(["SINTOMA", "B-cell", "O", "a|b"])
            spans.append(Span(tokens[first][0], tokens[end - 1][1], label))
        corpus.append(Document(str(number), text, tuple(spans), tuple(tokens)))
    return corpus


@pytest.mark.parametrize(
    ("target", "scheme", "form"),
    [
        ("jsonl", "iob2", "jsonl"),
        ("label-studio", "iob2", "label-studio"),
        ("brat", "iob2", "brat"),
        *(("conll", scheme, "conll") for scheme in ("iob1", "iob2", "bioes")),
        *((table, "iob2", "table") for table in ("csv", "tsv")),
        *((task, "iob2", "table") for task in ("distemist", "medprocner", "symptemist")),
    ],
)
def test_what_is_written_is_claimed_by_its_form_and_reads_back(tmp_path, target, scheme, form):
    chance = random.Random(target + scheme)
    task_label = {"distemist": "ENFERMEDAD", "medprocner": "PROCEDIMIENTO", "symptemist": "SINTOMA"}
    for number in range(40):
        corpus, out = random_corpus(chance), tmp_path / f"{number}.out"
        if label := task_label.get(target):
            corpus = [
                Document(d.id, d.text, tuple(span._replace(label=label) for span in d.spans))
                for d in corpus
            ]
        assert convert(corpus, out, to=target, scheme=scheme) == {}
        assert claimed_by(out) == [form]
        assert read_predictions(out, corpus).spans == {d.id: list(d.spans) for d in corpus}
        if form in ("jsonl", "conll"):
            assert read_corpus(out) == corpus
        elif form != "table":
            assert read_corpus(out) == [Document(d.id, d.text, d.spans) for d in corpus]


def test_a_file_is_decoded_once(write, monkeypatch):
    read, read_bytes = [], Path.read_bytes
    paths = [write("a.tsv", CONLL), write("a.jsonl", [RECORD])]
    paths.append(write("a.csv", f"id,body,label,start,end\n1,{TEXT},PER,0,9\n"))
    FORMS.names()
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path) or read_bytes(path))
    for path in paths:
        read_corpus(path, layout=Layout({"text": "body"} if path.suffix == ".csv" else {}))
    assert read == paths


def test_no_claim_or_two_list_what_was_tried(cli, write):
    tried = f"Tried: {', '.join(n for n in FORMS.names() if n not in OF_ANSWERS)}."
    assert tried in cli("audit", write("a.txt", "Some prose.")).err
    both = write("a.jsonl", [{"text": TEXT, "ents": RECORD["spans"], "answer": "accept"}])
    refusal = cli("audit", both).err
    assert "prodigy and spacy each recognise it. Choose one with --form" in refusal
    assert tried in refusal
    assert cli("audit", both, "--form", "spacy", "--json").json()["spans"] == 2
    gold = write("gold.jsonl", [RECORD])
    assert "--predicted-form" in cli("score", gold, both).err
    assert cli("score", gold, both, "--predicted-form", "spacy", "--json").json()["f1"] == 1
    assert "--against-form" in cli("audit", gold, "--against", both).err
    assert cli("baseline", "gazetteer", gold, both, "--test-form", "spacy").code == 0
    assert "Did you mean 'spacy'?" in cli("audit", both, "--form", "spacey").err


def test_the_manuals_plugin_reads_for_a_command_and_a_study(cli, write, own_registries):
    plugin = write("marked.py", example("marked"))
    path = write("a.marked", "<Orla Venn:PER> left <Brindle:LOC>.\nRain.\n")
    assert "no form recognises it" in cli("audit", path).err
    assert cli("audit", path, "--plugin", plugin, "--json").json()["form"] == "marked"
    files = "{train: {path: a.marked, form: marked}, test: a.marked, development: 0}"
    study = f"plugins: marked.py\ntasks: {{t: {files}}}\nbaselines: gazetteer"
    [part] = load_study(write("s.yaml", study)).parts
    assert mentions(load_task(part, "t", None).splits["train"]) == BOTH
    with pytest.raises(SpanrefError, match="unknown form 'markd'"):
        load_study(write("s.yaml", study.replace("form: marked", "form: markd")))


def test_audit_and_convert_say_how_they_read(cli, write, tmp_path):
    path = write("a.tsv", "# a comment\n" + CONLL.replace("\t", "\tNN\t"))
    found = cli("audit", path, "--json").json()
    assert [found[key] for key in ("form", "columns", "scheme", "left_out")] == [
        "conll",
        {"tokens": 1, "tags": 3},
        "iob2",
        {"comments": 1},
    ]
    said = "as conll; columns: tokens=1, tags=3; scheme: iob2; left out: comments (1)."
    assert said in cli("convert", path, tmp_path / "a.jsonl").err


@pytest.fixture
def files(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("a.jsonl", [RECORD])
    write("a.conll", CONLL)
    write("wide.conll", CONLL.replace("\t", "\tO\t"))
    write("p.csv", "id,start,end,label\n1,0,9,PER\n")
    write("texts/1.txt", TEXT)


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("audit a.jsonl", "--tag-column 2"),
        ("audit a.jsonl", "--scheme iob1"),
        ("audit a.jsonl", "--decoding strict"),
        ("audit a.jsonl", "--by-document"),
        ("audit a.jsonl", "--split test"),
        ("audit a.jsonl", "--config en"),
        ("audit a.jsonl", "--texts texts"),
        ("audit a.jsonl", "--discontinuous drop"),
        ("audit a.jsonl", "--field mention=quote"),
        ("audit a.jsonl", "--rename ORG=LOC"),
        ("audit a.conll", "--offsets utf-16"),
        ("audit a.conll", "--tag-names O,B-X"),
        ("audit a.conll", "--field text=body"),
        ("audit p.csv --texts texts", "--field tags=ner"),
        ("audit a.jsonl --against a.jsonl", "--scheme iob1"),
        ("baseline gazetteer a.conll a.conll", "--offsets tokens"),
        ("convert a.conll b.jsonl", "--out-scheme bioes"),
        ("score a.jsonl p.csv", "--decoding strict"),
        ("score a.conll p.csv", "--offsets utf-16"),
        ("score a.jsonl a.conll", "--predicted-offsets utf-16"),
        ("score a.jsonl wide.conll --predicted-column 3", "--tag-column 2"),
        ("compare a.jsonl -a p.csv -b a.jsonl", "--scheme iob1"),
    ],
)
def test_an_option_with_no_effect_is_refused(cli, files, command, option):
    done = cli(*command.split(), *option.split())
    assert done.code == 1 and f"{option} has no effect on" in done.err


@pytest.mark.parametrize(
    "command",
    [
        "audit a.jsonl --against a.conll --decoding strict --offsets characters",
        "audit a.conll --against a.jsonl --decoding strict --offsets characters",
        "score a.jsonl a.conll --decoding strict",
        "score a.conll p.csv --decoding strict",
        "score wide.conll a.conll --tag-column 3",
        "score a.conll wide.conll --tag-column 3",
        "compare a.jsonl -a p.csv -b wide.conll --predicted-column 3",
    ],
)
def test_an_option_need_only_affect_one_of_its_files(cli, files, command):
    done = cli(*command.split())
    assert done.code == 0, done.err


def test_a_gold_column_that_is_scored_against_itself_is_refused(cli, files):
    assert "with --predicted-column 2" in cli("score", *["wide.conll"] * 2, "--tag-column", 3).err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "Orla,Venn\nleft,Brindle\n"),
        ("a.jsonl", '{"Orla": 1}'),
        ("a.conll", "a\tO\nb\tB-X\nc\tOrla\n"),
        ("a.txt", "1|t|Orla left\n1\t0\t4\tleft\tX\n"),
        ("a.json", '{"text": "Orla left", "label": {"X": {"Orla": [[5, 8]]}}}'),
        ("a.json", '{"tokens": ["a", "b"], "ner_tags": ["B-X", "Orla"]}'),
    ],
)
def test_a_refusal_keeps_restricted_text_to_itself(write, name, content):
    for restricted in (False, True):
        with pytest.raises(SpanrefError) as refusal, discreetly(restricted=restricted):
            read_corpus(write(name, content))
        assert ("Orla" in str(refusal.value)) != restricted
