"""Training on some tasks and testing on others, with all that a study can have besides."""

from collections import Counter
from functools import partial

import pandas as pd
import pytest
from spanref.corpora import SpanrefError
from spanref.corpora.jsonl import as_jsonl
from spanref.harness import extract, open_study, pack, plan, report, run
from spanref.harness.catalogue import load_study
from spanref.harness.jobs.adapter import AdapterJob
from spanref.harness.jobs.gathering import gather_jobs
from spanref.harness.jobs.local_run import LocalRun
from support.domains import DOMAINS, documents, write_domains
from support.notes import marked

POOLED = {"a": {"system": "crf"}, "b": {"system": "gazetteer"}, "pool": "task", "family": "f"}


@pytest.fixture
def study(tmp_path):
    return partial(write_domains, tmp_path)


@pytest.fixture
def model_study(study, tiny_model):
    return partial(
        study,
        models=[{"name": "tiny", "path": str(tiny_model)}],
        formats="tsv",
        seeds=13,
        prompts={
            "p": {
                "wording": "{labels} {format} [{text}]",
                "instructions": {"tsv": "T"},
                "language": "en",
            }
        },
        training={"method": "lora", "rank": 4, "epochs": 1},
        generation={"engine": "transformers"},
    )


def jobs_of(file, kind):
    return [job for job in gather_jobs(load_study(file), (), None).jobs if isinstance(job, kind)]


def lessons(adapter):
    return [adapter.chat.tokenizer.decode(example.prompt) for example in adapter.examples()]


def test_under_others_the_tested_task_reaches_no_prompt_limit_or_choice(model_study, tmp_path):
    file = model_study(
        trained_on="others",
        tested_on="space",
        training={"method": "lora", "keep": "best"},
        sweep={"training.rank": [2, 4]},
        select="training.rank",
    )

    def decided():
        runs = jobs_of(file, LocalRun)
        return [(job.key, job.encoder.limit) for job in runs], {
            job.planned.at.on(["task", "split"]) for job in runs
        }

    before, places = decided()
    assert places == {("space", "test"), ("music", "development"), ("law", "development")}
    for adapter in jobs_of(file, AdapterJob):
        assert not any(word in "".join(lessons(adapter)) for word in ("space", "planet"))

    def rewrite(task, split):
        longer = [
            marked(f"x{split}{n}", ("Z" * (50 + n), "person"), " and ", ("Y", DOMAINS[task][1]))
            for n in range(5)
        ]
        (tmp_path / f"{task}-{split}.jsonl").write_text(as_jsonl(longer))

    rewrite("space", "train")
    rewrite("space", "development")
    assert decided()[0] == before
    rewrite("law", "development")
    assert {*decided()[0]}.isdisjoint(before)


def test_each_example_asks_for_its_own_labels_as_often_as_the_mixture_says(model_study):
    mixtures = {"mix": {"music": {"cap": 4, "weight": 2}, "law": 0.5}}
    each = {"law": {"labels": {"person": "a party", "court": "a tribunal"}}}
    [adapter] = jobs_of(model_study(each=each, mixtures=mixtures, trained_on="mix"), AdapterJob)
    music, law = (Counter(p for p in lessons(adapter) if f"in {t}" in p) for t in ("music", "law"))
    assert ([*music.values()], [*law.values()]) == ([2] * 4, [1] * 6)
    assert all("song" in prompt and "a party" not in prompt for prompt in music)
    assert all("a party" in prompt and "song" not in prompt for prompt in law)


def test_one_adapter_serves_every_task_and_a_tasks_own_is_reused(model_study):
    def keys(**changes):
        return {job.key for job in jobs_of(model_study(**changes), AdapterJob)}

    assert [len(keys(trained_on=name)) for name in ("own", "all", "others", "law")] == [3, 1, 3, 1]
    assert keys(trained_on=["own", "law"]) == keys()
    assert keys(trained_on="others", tasks=["music", "law"]) == keys(tasks=["music", "law"])


def test_a_search_on_a_mixture_in_windows_runs_reports_and_extracts(model_study, tmp_path):
    file = model_study(
        each={"space": {"window": 14, "rename": {"planet": "song"}}},
        trained_on="others",
        tested_on="space",
        generation={"engine": "transformers", "max_new_tokens": 3},
        sweep={"training.rank": [2, 4]},
        select="training.rank",
    )
    done = run(file, out=tmp_path / "out")
    [tested] = done.runs.query("split == 'test'").itertuples()
    assert (tested.task, tested.trained_on, tested.finished, tested.gold_unseen_labels) == (
        "space",
        "others",
        True,
        0,
    )
    assert "music + law" in (done.folder / "tables/selection.md").read_text("utf-8")
    assert "every task but the one tested" in (done.folder / "methods.txt").read_text("utf-8")
    assert len(extract([marked("new", "Luis on Mars")], run=done.folder)) == 1


@pytest.mark.usefixtures("bare_reports")
def test_what_is_seen_and_leaked_follows_what_was_trained_on(study, tmp_path):
    file = study(baselines="gazetteer", trained_on=["own", "law", "others"], tested_on="music")
    leak = marked("leak", ("Ana", "person"), " on Imagine in music 30")
    (tmp_path / "law-train.jsonl").write_text(as_jsonl([*documents("law", "train"), leak]))
    runs = run(file, out=tmp_path / "out").runs.set_index("trained_on")
    assert [*runs.gold_seen] == [24, 12, 12]
    assert [*runs.leaked_documents] == [0, 1, 1]
    assert [*runs.gold_unseen_labels] == [0, 12, 12]
    assert runs.loc["law", ["f1_seen_labels", "f1_unseen_labels"]].tolist() == [1, 0]


@pytest.mark.usefixtures("bare_reports")
def test_a_tagger_with_none_of_a_tasks_labels_is_left_out_and_named(study, tmp_path, caplog):
    file = study(each={"space": {"labels": ["planet"]}}, baselines="gazetteer", trained_on="others")
    assert [*run(file, out=tmp_path / "out").runs.task] == ["music", "law"]
    assert "left out of space" in caplog.text


@pytest.fixture
def pooled(study, tmp_path):
    """The gazetteer knows one of two mentions in music and law, and none in space."""
    perfect = [
        {"system": "gold", "task": task, "predictions": f"{task}-test.jsonl"} for task in DOMAINS
    ]
    table = {"measures": "f1", "pool": "task", "across": "system"}
    table["difference"] = {"a": {"system": "gold"}, "b": {"system": "gazetteer"}}
    file = study(
        baselines=["gazetteer", "crf"],
        trained_on="others",
        imported=perfect,
        votes=[{"system": "either", "of": {"system": ["gazetteer", "gold"]}, "at_least": 1}],
        contrasts=[POOLED | {"a": {"system": name}} for name in ("gold", "either")],
        tables={"mean": table},
    )
    return run(file, out=tmp_path / "out")


def test_a_pooled_contrast_is_the_mean_over_tasks_and_leads_the_findings(pooled):
    assert [*pooled.contrasts.difference] == pytest.approx([(1 / 3 + 1 / 3 + 1) / 3] * 2)
    assert [*pooled.contrasts.sign_holds_on] == [*pooled.contrasts.pooled_tasks] == [3, 3]
    page = (pooled.folder / "report.html").read_text("utf-8")
    assert page.index("The sign holds on 3 of 3 tasks") < page.index("Which system is best?")
    for name in ("pooled", "mean"):
        assert "+0.556" in (pooled.folder / f"tables/{name}.md").read_text("utf-8")


def test_a_pack_of_it_reports_alike_and_under_the_other_protocol(pooled, tmp_path):
    packed = pack(pooled.folder, out=tmp_path / "study.zip")
    pd.testing.assert_frame_equal(open_study(packed).contrasts, pooled.contrasts)
    again = report(packed, out=tmp_path / "again", changes={"tasks.*.protocol": "mentions"})
    assert {*again.contrasts.protocol} == {"mentions"}
    assert "by mentions" in (again.folder / "tables/pooled.md").read_text("utf-8")
    with pytest.raises(SpanrefError, match="protocols are"):
        report(packed, out=tmp_path / "mixed", changes={"tasks.law.protocol": "mentions"})


def test_only_one_task_keeps_the_others_to_train_on(study):
    planned = plan(study(baselines="crf", trained_on="others"), only={"task": "law"})
    [tested] = planned.runs
    assert tested.source_tasks == ["music", "space"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mixtures": {"mix": []}}, "names no task"),
        ({"mixtures": {"mix": ["lwa"]}}, "unknown task 'lwa'"),
        ({"mixtures": {"mix": {"law": 0}}}, "greater than 0"),
        ({"mixtures": {"law": ["music"]}, "trained_on": "law"}, "two meanings"),
        ({"trained_on": "mix"}, "unknown task or mixture"),
        ({"trained_on": "others", "tasks": ["law"]}, "nothing to learn from"),
        ({"each": {"law": {"protocol": "mentions"}}}, "protocols are strict and mentions"),
    ],
)
def test_bad_input_is_refused_before_any_job(study, tmp_path, keys, message):
    file = study(baselines=["crf", "gazetteer"], contrasts=[POOLED], **keys)
    with pytest.raises(SpanrefError, match=message):
        run(file, out=tmp_path / "out")
    assert not [*tmp_path.glob("out/store/runs/*")]


def test_a_rename_that_gives_a_label_two_definitions_is_refused(write, shared_data):
    task = "{corpus: bc5cdr, rename: {Chemical: Disease}}"
    file = write("study.yaml", f"tasks: {{t: {task}}}\nbaselines: gliner")
    with pytest.raises(SpanrefError, match="the definitions of both Chemical and Disease"):
        run(file, data=[shared_data], out=file.parent / "out")
