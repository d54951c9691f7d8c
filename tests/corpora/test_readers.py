"""The corpora that other tools write, and the ways in which people save them."""

import json
import subprocess
import sys

import pytest
import yaml
from spanref.corpora import Document, Layout, Span, SpanrefError, read_corpus
from spanref.experiments.planning.task_data import load_task
from spanref.harness import evaluate, score
from spanref.harness.catalogue import load_study

TEXT, TOKENS, TAGS = "Ali Can Van .", ["Ali", "Can", "Van", "."], ["B-PER", "I-PER", "B-LOC", "O"]
SPANS = (Span(0, 7, "PER"), Span(8, 11, "LOC"))
CORPUS = [Document("007", TEXT, SPANS), Document("b", "NA")]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]


def objects(keys, spans=SPANS):
    return [dict(zip(keys.split(), span, strict=True)) for span in spans]


def results(spans=SPANS, text=TEXT):
    values = [{"start": a, "end": b, "text": text[a:b], "labels": [label]} for a, b, label in spans]
    return [{"type": "labels", "value": value} for value in values]


def task(*annotations, text=TEXT):
    return {"id": 1, "data": {"text": text}, "annotations": list(annotations), "predictions": []}


@pytest.fixture
def read(write):
    def read(*records, **layout):
        """As JSON Lines, and as an array, which must agree."""
        lines = read_corpus(write("a.jsonl", list(records)), layout=Layout(**layout))
        array = write("a.json", "\ufeff" + json.dumps(records, indent=1))
        assert read_corpus(array, layout=Layout(**layout)) == lines
        return lines

    return read


@pytest.mark.parametrize(
    ("record", "layout"),
    [
        (
            {
                "ID": 1.0,
                "Text": TEXT,
                "Spans": objects("Start End Label", [(0.0, 7.0, "PER"), SPANS[1]]),
            },
            {},
        ),
        ({"id": 1, "text": TEXT, "label": SPANS, "Comments": []}, {}),
        ({"text": TEXT, "entities": objects("start_offset end_offset label"), "relations": []}, {}),
        ({"text": TEXT, "spans": {"start": [0, 8], "end": [7, 11], "label": ["PER", "LOC"]}}, {}),
        ({"text": TEXT, "tokens": [{"text": "Ali"}], "spans": objects("start end label")}, {}),
        ({"text": TEXT, "tokens": TOKENS, "spans": objects("start end label")}, {}),
        ({"tokens": TOKENS, "ner_tags": TAGS, "spans": ["PER: Ali Can", "LOC: Van"]}, {}),
        ({"tokens": TOKENS, "labels": [1, 2, 3, 0]}, {"tag_names": NAMES}),
        (
            {
                "tokens": TOKENS,
                "entities": objects("start end type", [(0, 2, "PER"), (2, 3, "LOC")]),
            },
            {"offsets": "tokens"},
        ),
        ({"doc_key": "1", "sentences": [TOKENS], "ner": [[[0, 1, "PER"], [2, 2, "LOC"]]]}, {}),
        (
            {
                "tokens": TOKENS,
                "spans": objects(
                    "start end label text", [(0, 2, "PER", "Ali Can"), (2, 3, "LOC", "Van")]
                ),
            },
            {},
        ),
        (task({"result": [*results(), {"type": "relation", "from_id": "a"}]}), {}),
        (
            task(
                {"result": [], "was_cancelled": True},
                {"result": results()},
                {"result": results()[::-1]},
            ),
            {},
        ),
        (task({"result": []}, {"result": results(), "ground_truth": True}), {}),
        (
            {
                "id": 1,
                "annotation_id": 9,
                "text": TEXT,
                "label": [own["value"] for own in results()],
            },
            {},
        ),
        (
            {"meta": {"n": 1}, "body": TEXT, "marks": objects("a b kind", [(0, 7, "P"), SPANS[1]])},
            {
                "fields": {
                    "id": "meta.n",
                    "text": "body",
                    "spans": "marks",
                    "start": "a",
                    "end": "b",
                    "label": "kind",
                },
                "rename": {"P": "PER"},
            },
        ),
    ],
)
def test_records_of_many_shapes_give_one_document(read, record, layout):
    [document] = read(record, **layout)
    assert (document.id, document.text, document.spans) == ("1", TEXT, SPANS)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"tokens": TOKENS, "ner_tags": [1, 2, 3, 0]}], "class 1 has no name.*--tag-names"),
        ([{"tokens": TOKENS, "ner_tags": TAGS[:3]}], "3 tags for 4 tokens"),
        ([{"tokens": ["a"], "ner_tags": ["person"]}], "expected tags such as .*'person'"),
        ([{"tokens": TOKENS, "ner": [[0, 2, "PER"]]}], "--offsets to tokens or tokens-inclusive"),
        ([{"text": TEXT, "tokens": TOKENS, "ner": [[0, 4, "X"]]}], "to tokens or characters"),
        # One bad row among many is no proof that the ends are inclusive.
        ([{"tokens": TOKENS, "ner": [[0, 2, "A"]] * 300 + [[1, 1, "A"]]}], "does not show"),
        (
            [{"sentences": [TOKENS] * 2, "ner": [[], [[2, 2, "LOC"]]]}],
            "from the start of the document",
        ),
        (
            [{"text": "a", "spans": []}, {"id": 1, "text": "b", "spans": []}],
            "the first document has none",
        ),
        ([{"id": 1, "body": "a", "spans": []}], "--field text=NAME"),
        ([task({"result": results()}, {"result": []})], "2 annotations disagree"),
        (
            [task({"result": [{"value": {"start": "/p[1]", "end": "/p[1]"}}]})],
            "must be a whole number",
        ),
    ],
)
def test_doubtful_records_are_refused(read, records, message):
    with pytest.raises(SpanrefError, match=message):
        read(*records)


def test_a_named_field_must_be_there(read):
    with pytest.raises(SpanrefError, match="'bdy' is missing; found id, text, spans"):
        read({"id": 1, "text": "a", "spans": []}, fields={"text": "bdy"})


def test_a_task_that_nobody_labelled_is_no_empty_gold(read, caplog):
    found = read(task({"result": []}), task() | {"id": 2})
    assert found == [Document("1", TEXT)]
    assert "nobody has labelled: line 2" in caplog.text


@pytest.mark.parametrize("mention", ["a\\nb  c", "a b c"])
def test_label_studio_rewrites_the_spaces_in_a_mention(read, mention):
    [result] = results([(0, 6, "S")], mention + "   ")
    result["value"]["text"] = mention
    assert read(task({"result": [result]}, text="a\nb  c"))[0].spans == ((0, 6, "S"),)


@pytest.mark.parametrize(
    "record",
    [
        {"text": "🤒 con gripe", "spans": [{"start": 7, "end": 12, "label": "E"}]},
        {"text": "🤒 con gripe y tos", "label": [[7, 12, "E"]]},
        task({"result": results([(7, 12, "E")], "xx con gripe")}, text="🤒 con gripe y tos"),
    ],
)
def test_utf16_offsets_are_converted_if_declared_and_otherwise_suggested(read, record):
    assert read(record, offsets="utf-16")[0].spans == ((6, 11, "E"),)
    with pytest.raises(SpanrefError, match="--offsets to utf-16"):
        read(record)


def test_a_utf16_offset_inside_a_character_is_refused(read):
    record = {"text": "🤒🤒 a", "label": [[2, 4, "E"]]}
    assert read(record, offsets="utf-16")[0].spans == ((1, 2, "E"),)
    assert read(record, offsets="characters")[0].spans == ((2, 4, "E"),)
    with pytest.raises(SpanrefError, match="offset 3 is inside a character"):
        read(record | {"label": [[0, 3, "E"]]}, offsets="utf-16")


def test_renamed_spans_that_meet_count_once_and_a_stray_name_is_noticed(read, caplog):
    record = {"text": "a", "label": [[0, 1, "A"], [0, 1, "B"]]}
    assert read(record, rename={"A": "B", "C": "B"})[0].spans == ((0, 1, "B"),)
    assert "no span to rename is labelled C" in caplog.text


def test_labels_that_only_look_alike_are_noticed(read, caplog):
    read({"text": "a", "label": [[0, 1, "ENF"], [0, 1, "enf."], [0, 1, "X"]]})
    assert "'ENF', 'enf.' are different labels" in caplog.text


@pytest.mark.parametrize(("child", "noticed"), [("niño", False), ("nin\u0303o", True)])
def test_offsets_made_before_accents_were_decomposed_are_noticed(read, caplog, child, noticed):
    read({"text": f"{child} con fiebre", "label": [[0, 15, "S"]]})
    assert ("may be shifted" in caplog.text) == noticed


def test_a_mention_may_be_recorded_in_another_unicode_form(write):
    corpus = [Document("d", "niño", (Span(0, 4, "S"),))]
    assert score(corpus, write("p.csv", "id,start,end,label,text\nd,0,4,S,nin\u0303o")).f1 == 1


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    tags, words = (
        datasets.List(datasets.ClassLabel(names=NAMES)),
        datasets.List(datasets.Value("string")),
    )
    features = datasets.Features({"tokens": words, "ner_tags": tags})
    train = datasets.Dataset.from_list([{"tokens": TOKENS, "ner_tags": [1, 2, 3, 0]}], features)
    test = datasets.Dataset.from_list([{"tokens": ["Van"], "ner_tags": [3]}], features)
    datasets.DatasetDict(train=train, test=test).save_to_disk(str(tmp_path / "saved"))
    for name, part in (("train", train), ("test", test)):
        part.to_parquet(tmp_path / f"hub/{name}.parquet")
    return datasets


def test_a_dataset_is_read_with_its_class_names(dataset, tmp_path):
    for path in ("{}/saved", "{}/saved/train", "{}/hub/train.parquet", "hf:{}/hub"):
        [document] = read_corpus(path.format(tmp_path), layout=Layout(split="train"))
        assert (document.text, document.spans, len(document.tokens)) == (TEXT, SPANS, 4)
    with pytest.raises(SpanrefError, match="choose one of train, test with --split"):
        read_corpus(tmp_path / "saved")
    (tmp_path / "bad.parquet").write_text("no")
    with pytest.raises(SpanrefError, match=r"bad\.parquet: "):
        read_corpus(tmp_path / "bad.parquet")


def test_span_columns_are_read_with_their_class_names(dataset, tmp_path):
    whole, label = dataset.Value("int32"), dataset.ClassLabel(names=["LOC", "PER"])
    spans = dataset.List({"start": whole, "end": whole, "label": label})
    features = dataset.Features({"text": dataset.Value("string"), "spans": spans})
    row = {"text": TEXT, "spans": objects("start end label", [(0, 7, 1), (8, 11, 0)])}
    dataset.Dataset.from_list([row], features).to_parquet(tmp_path / "a.parquet")
    assert read_corpus(tmp_path / "a.parquet") == [Document("1", TEXT, SPANS)]


def test_a_study_names_its_fields_splits_and_labels(dataset, write, tmp_path):
    write("test.jsonl", [{"body": TEXT, "spans": objects("start end label")}])
    files = {
        "train": {"path": f"hf:{tmp_path}/hub", "split": "train"},
        "development": {"path": "saved", "split": "test"},
        "test": {"path": "test.jsonl", "fields": {"text": "body"}},
    }
    study = {
        "tasks": {"t": files | {"rename": {"LOC": "place"}, "labels": "place"}},
        "baselines": "crf",
    }
    [part] = load_study(write("study.yaml", yaml.safe_dump(study))).parts
    splits = load_task(part, "t", None).splits
    assert [splits[name][0].spans for name in files] == [
        ((8, 11, "place"),),
        ((0, 3, "place"),),
        ((8, 11, "place"),),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "id,start,end,label\n007,0,7,PER\n007,8,11,LOC\nb,,,\n"),
        (
            "p.csv",
            '\ufeff"Label";"End";"Start";"Doc ID"\r\n"PER";7,0;0;"7"\r\n;;;\r\nLOC;11;8;7\r\n',
        ),
        (
            "p.csv",
            "sep=,\nMy run,,\n\n,filename,start,end,label,text\n"
            "0,7.0,0,7,PER,Ali Can\n1,7.0,8,11,LOC,Van",
        ),
        ("p.txt", "filename\tlabel\toff0\toff1\r007.txt\tPER\t0\t7\r007.txt\tLOC\t8\t11\r"),
        ("p.tsv", "id,start,end,label\n007.ann , 0, 7, PER\n007.ann, 8, 11, LOC\n"),
        ("p.jsonl", json.dumps({"id": 7, "spans": SPANS})),
    ],
)
def test_ways_of_saving_predictions_give_one_score(write, name, content):
    found = score(CORPUS, write(name, content))
    assert (found.tp, found.fp, found.fn) == (2, 0, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            'id,start,end,label,text\n007,0,7,PER,"Ali\n007,8,11,LOC,Van\n',
            "line 2: its quotation marks",
        ),
        ("id,start,end,label\n007,1.000,1.007,PER\n", "'1.000' is no whole number"),
        ("id,start,end,label,label\n007,0,7,PER,LOC\n", "two columns are named label"),
        ("id,start,end,label\n007,0,7,PER\n7,8,11,LOC\n", "not in the corpus: 7"),
        ("id,start,end,label\n007,0,7,PER\n,8,11,LOC\n", "line 3: the document's name is empty"),
        (f"id,start,end,label,text\n007,0,7,PER,{TEXT}\n", "That is the whole text"),
    ],
)
def test_a_doubtful_table_is_refused(write, content, message):
    with pytest.raises(SpanrefError, match=message):
        score(CORPUS, write("p.csv", content))


def test_a_number_that_could_be_two_documents_is_neither(write):
    corpus = [Document(name, TEXT, SPANS) for name in ("07", "007")]
    with pytest.raises(SpanrefError, match="not in the corpus: 7"):
        score(corpus, write("p.csv", "id,start,end,label\n7,0,7,PER\n"))


def test_a_table_can_hold_its_texts(cli, write, tmp_path):
    rows = f"n,body,from,end,label\n007,{TEXT},0,7,PER\n007,{TEXT},8,11,LOC\nb,NA,,,\n"
    options = ["--field", "id=n", "--field", "text=body", "--field", "start=from"]
    assert cli("convert", write("a.csv", rows), tmp_path / "a.jsonl", *options).code == 0
    assert read_corpus(tmp_path / "a.jsonl") == CORPUS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.jsonl", '\ufeff{"Output": "Van\\tLOC", "ID": 7}\r\n\r\n{"id": "b.txt", "output": ""}'),
        (
            "g.json",
            '[{"id": "007", "output": "Van\\tLOC", "query": 0.0},\n{"id": "b", "output": ""}]',
        ),
        ("g.csv", 'Output;Finish Reason;ID\r\n"Van\tLOC\r\n";stop;7\r\n;;b\r\n'),
        ("g.csv", 'id, output\n007, "Van\tLOC"\nb, \n'),
        ("g.tsv", 'id\toutput\n007\t"Van\tLOC"\nb\t\n'),
    ],
)
def test_ways_of_saving_generations_give_one_score(write, name, content):
    found = evaluate(CORPUS, write(name, content), "tsv").score
    assert (found.tp, found.fp, found.fn) == (1, 0, 1)


def test_predictions_without_ids_pair_by_position_and_text(write):
    rows = [{"text": TEXT, "spans": SPANS}, {"text": "NA", "spans": []}]
    assert score(CORPUS, write("p.jsonl", rows)).f1 == 1
    with pytest.raises(SpanrefError, match="the text of '007' differs"):
        score(CORPUS, write("p.jsonl", rows[::-1]))


@pytest.mark.slow
def test_reading_a_dataset_imports_no_torch(dataset, tmp_path):
    code = (
        "import sys; from spanref.harness import audit; "
        f"audit({str(tmp_path / 'hub/train.parquet')!r}); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
