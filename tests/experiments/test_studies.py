import pytest
from spanref.corpora import SpanrefError
from spanref.experiments.planning.task_data import load_task
from spanref.harness import plan
from spanref.harness.catalogue import load_study

BASE = "tasks:\n  t:\n    corpus: synthetic-es\nmodels: [m]\nformats: [tsv, ojson]\n"


def first_part(path):
    return load_study(path).parts[0]


@pytest.mark.parametrize(
    ("name", "expected"), [("demo", (4, 12)), ("laptop", (5, 7)), ("wikiann", (4, 18))]
)
def test_built_in_studies(cli, name, expected):
    found = cli("plan", name, "--quick", "--json").json()
    assert (found["adapters"], found["runs"]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "seed: 1", "line 6: seed: unknown key 'seed'. Did you mean 'seeds'"),
        (BASE + "training:\n  epoch: 1", "line 7: training.epoch: .*Did you mean 'epochs'"),
        (BASE + "training: {rank: many}", "line 6: training.rank: .*integer.*'many'"),
        (BASE.replace("tsv", "tvs"), r"line 5: formats\[0\]: unknown format 'tvs'"),
        (BASE + "grounders: {tsv: offset}", "line 6: grounders: .*'offset' does not fit .*'tsv'"),
        (BASE + "grounders: {ixml: first}", "'ixml', which is not under `formats`"),
        (BASE + "formats: [tsv]", "line 6: .*'formats' appears twice"),
        (BASE + "seeds: [1, 1]", "line 6: seeds: 1 is listed twice"),
        (BASE + "regimes: [3-shot, three-shot]", "three-shot is listed twice"),
        (BASE + "regimes: finetuned", "Did you mean 'fine-tuned'"),
        (BASE + "generation: {engine: vlm}", "generation.engine: .*Did you mean 'vllm'"),
        (BASE + "prompts: {p: {wording: '{format} {txt}.'}}", "unknown placeholder 'txt'"),
        (BASE + "prompts: {p: {wording: '{format} {text:.9}.'}}", "placeholder 'text:.9'"),
        (BASE.replace("corpus", "test"), "task 't' has no `train` path"),
        (BASE + "prompts: {p: {wording: '{format} {text}'}}", "templates trim the ends"),
        (BASE + "contrasts: [{a: tsv, b: ixml}]", r"contrasts\[0\]: unknown format in this study"),
        (BASE + "contrasts: [{a: tsv, b: tsv}]", "matches no two different conditions"),
        (BASE + "contrasts: [{a: {task: t}, b: {task: u}}]", "paired by document"),
        (BASE.replace("models: [m]\n", ""), "models: this key is required"),
        (BASE.replace("corpus", "train"), "task 't' has no `test` path"),
        (BASE.replace("-es", "-es\n    development: 0.1"), "line 4: .*a number of documents"),
        (BASE + "\tseeds: 1", "line 6: not valid YAML"),
        (BASE + "splits: carmen", "unknown split 'carmen'"),
        (BASE.replace("-es", "-es\n    max_documents: {tset: 1}"), "Did you mean 'test'"),
        (BASE + "extends: s.yaml", "s.yaml includes itself"),
        (BASE + "extends: papre", "line 6: .*Did you mean 'paper'"),
        ("parts: [demo, demo]", "more than one part is named 'demo'"),
        ("parts: [demo]\nformats: tsv", "line 2: formats: unknown key"),
        ("parts: [{name: p, extends: demo, statistics: {margin: 0.1}}]", "other `statistics`"),
        (BASE + "tables: {t: {measures: F1}}", "unknown measure 'F1'"),
        (BASE + "tables: {../t: {like: scores}}", "a table's name is its file's"),
        (BASE + "tables: {t: {measures: f1, pool: regime}}", "unknown axis to pool 'regime'"),
        (BASE + "tables: {t: {like: scores, where: {task: u}}}", "tables.t: unknown task"),
        ("", "a study is a mapping"),
    ],
)
def test_a_mistake_names_its_cause_and_place(write, text, message):
    with pytest.raises(SpanrefError, match=r"s\.yaml.*" + message):
        plan(write("s.yaml", text), quick=True)


def test_text_stays_text_and_paths_are_beside_the_file(write):
    text = "\ufefftasks:\r\n  007: {train: a.jsonl, test: b.jsonl, labels: [NO, 1.50]}\r\n"
    path = write("sub/s.yaml", text + "models: m\nformats: tsv\ntraining: {learning_rate: 1e-3}")
    study = first_part(path)
    assert list(study.tasks["007"].labels) == ["NO", "1.50"]
    assert study.tasks["007"].train.path == path.parent / "a.jsonl"
    assert study.training.learning_rate == 0.001


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("", [("tsv", "count-matched", "ojson", "offset")]),
        ("contrasts: []", []),
        (
            "contrasts: [{a: tsv, b: ojson}, {a: ojson, b: tsv}]",
            [("tsv", "count-matched", "ojson", "offset")],
        ),
        (
            "contrasts: [{a: {grounder: first}, b: {grounder: offset}}]",
            [("ojson", "first", "ojson", "offset")],
        ),
        (
            "contrasts: [{a: tsv, b: ojson, where: {grounder: first}}]",
            [("tsv", "first", "ojson", "first")],
        ),
        (
            "contrasts: [{a: {format: ojson, grounder: first}, b: tsv}]",
            [("ojson", "first", "tsv", "count-matched")],
        ),
    ],
)
def test_contrasts_use_a_formats_first_grounder_unless_told(write, rules, expected):
    grounders = "grounders: {ojson: [offset, first], tsv: [count-matched, first]}\n"
    found = load_study(write("s.yaml", BASE + grounders + rules)).contrasts
    assert [(a.format, a.grounder, b.format, b.grounder) for a, b, *_ in found] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE.replace("-es", "-es\n    labels: [SINTOMAS]"), "Did you mean 'SINTOMA'"),
        (BASE.replace("-es", "-es\n    development: 9999"), "take all"),
        (BASE + "splits: [confirmation]", "the confirmation split .* no documents"),
        (BASE.replace("synthetic-es", "distemist"), "Zenodo record 7614764 .* --data"),
    ],
)
def test_a_task_that_cannot_be_loaded(write, text, message):
    with pytest.raises(SpanrefError, match="task 't': .*" + message):
        load_task(first_part(write("s.yaml", text)), "t", None)
