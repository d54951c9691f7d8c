"""The manual's snippets, run as written."""

import json
import re
from pathlib import Path

import pytest
import yaml
from spanref.corpora import Document, read_builtin
from spanref.experiments.planning.loading import load_site
from spanref.harness import convert, plan, report, roundtrip, run
from spanref.harness.catalogue import load_study
from spanref.harness.cli import app
from support.chat_server import completion
from support.manual import DOCS, PAGES, block, blocks, commands
from support.paths import PROJECT
from support.studies import RATE
from typer.main import get_command


def test_every_command_has_only_options_that_exist():
    found = [words for page in PAGES for words in commands(page)]
    assert len(found) > 25
    for words in found:
        command = get_command(app)
        while words and words[0] in getattr(command, "commands", ()):
            command, words = command.commands[words[0]], words[1:]
        assert command.name, words
        known = {name for own in command.params for name in (*own.opts, *own.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= known, words


@pytest.fixture
def own_corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part, size in (("train", 12), ("test", 3)):
        for name in (part, f"{part}.conll"):
            convert(read_builtin("synthetic-es", part)[:size], name)


def test_the_commands_of_the_corpus_pages(own_corpus, cli):
    for words in (*commands("audit.md"), *commands("baselines.md")):
        assert (done := cli(*words)).code == 0, (words, done.err)


def test_the_document_of_the_concepts_page(capsys):
    target, printed = block("concepts.md", "asthma\tDisease\n"), block("concepts.md", "(3, 9)")
    exec(block("concepts.md", "import Document"), names := {})
    assert capsys.readouterr().out == printed
    perfect = roundtrip([Document("d", names["text"], names["gold"])], "tsv")
    assert perfect.traces[0].answers[0].generation.output == target.strip()
    assert (perfect.score.recall, names["found"].as_dict()["omitted"]) == (0.75, 1)


def interval(row):
    return f"{row.difference:+.3f} [{row.overall_ci_low:+.3f}, {row.overall_ci_high:+.3f}]"


HEADLINE_COLUMNS = {
    **{name: name.lower() for name in ("Precision", "Recall", "AUROC", "ECE")},
    "Recall, unseen": "recall_unseen",
    **{
        name: f"f1_lost_{name.lower()}"
        for name in ("Parsing", "Grounding", "Limit", "Boundaries", "Spurious", "Missed")
    },
}


def headline_cell(runs, heading):
    if heading == "Runs":
        return str(len(runs))
    if heading == "F1":
        return f"{runs.f1.mean():.3f}" + (f" ± {runs.f1.std():.3f}" if len(runs) > 1 else "")
    values = runs[HEADLINE_COLUMNS[heading]].dropna()
    return f"{values.mean():.3f}" if len(values) else ""


def system_rows(page):
    """Each row of a table of systems: the last name in its first cell, and the rest by heading."""
    for table in re.findall(r"^\| System \|.*\n(?:\|.*\n)+", page, re.MULTILINE):
        headings, _, *rows = (re.split(r" ?\| ?", line)[1:-1] for line in table.splitlines())
        for first, *cells in rows:
            yield re.findall(r"`(.*?)`", first)[-1], dict(zip(headings[1:], cells, strict=True))


def test_the_headline_figures_are_those_of_the_committed_pack(shared_data, tmp_path):
    found = run("ncbi-spans", data=shared_data, out=tmp_path)
    runs = found.runs.query("study == 'plain' and split == 'test'")
    readme, results = ((DOCS / page).read_text("utf-8") for page in ("../README.md", "results.md"))
    results = results.split("\n## ")[1]
    for page, expected_rows in ((readme, 3), (results, 10)):
        rows = list(system_rows(page))
        assert len(rows) == expected_rows
        for name, cells in rows:
            own = runs[(runs.grounder == name) | (runs.system == name)]
            assert cells == {heading: headline_cell(own, heading) for heading in cells}, name
    assert "split seed" not in (tmp_path / "methods.txt").read_text("utf-8")
    differences = [interval(row).replace("-", "−") for row in found.contrasts.itertuples()]
    assert all(text in readme for text in differences[:2])
    assert [text for text in differences if text not in results] == []
    # A vote would seem to mend the stages that it only hides.
    of_votes = found.contrasts.system_a.str.endswith("-vote")
    assert of_votes.any() and [*found.contrasts.from_missed.isna()] == [*of_votes]


def test_the_search_figures_are_those_of_the_committed_packs(shared_data, tmp_path, bare_reports):
    search, grid = (
        report(PROJECT / "packs" / name, data=shared_data, out=tmp_path).runs
        for name in ("ncbi-search", "ncbi-grid")
    )
    page, factors = (DOCS / "results.md").read_text("utf-8"), [RATE, "training.rank"]
    scores = grid[grid.split == "development"].set_index(factors).f1
    assert {*map(tuple, search[search.selected][factors].to_numpy())} == {scores.idxmax()}
    for rate, row in scores.groupby(RATE):
        cells = (f"**{f1:.3f}**" if f1 == scores.max() else f"{f1:.3f}" for f1 in row)
        assert f"| rate {rate} | {' | '.join(cells)} |" in page


def test_the_3b_figures_are_those_of_the_committed_pack(shared_data, tmp_path):
    def scored(**changes):
        return report(PROJECT / "packs/paper-3b", data=shared_data, out=tmp_path, changes=changes)

    found, page = scored(), (DOCS / "results.md").read_text("utf-8").replace("−", "-")
    sides = [{"grounder": "offset"}, {"grounder": "count-matched"}]
    taggers = [{"system": name} for name in ("gazetteer", "crf")]
    rules = [{"a": side, "b": sides[0]} for side in (sides[1], *taggers)]
    intervals = [(0, 0), *scored(contrasts=rules).contrasts[["ci_low", "ci_high"]].to_numpy()]
    for run_, (low, high) in zip(found.runs.itertuples(), intervals, strict=True):
        name = run_.system if run_.format == "—" else run_.grounder
        precision = f"{run_.precision:.3f}" if run_.tp + run_.fp else "no span"
        cells = f"| {run_.f1:.3f} | [{low:.3f}, {high:.3f}] | {precision} | {run_.recall:.3f} |"
        assert re.search(rf"^\| `{name}`[^|]*{re.escape(cells)}", page, re.MULTILINE), cells
    for row in found.contrasts.itertuples():
        shown = f"{row.difference:+.3f} [{row.ci_low:+.3f}, {row.ci_high:+.3f}]"
        assert f"{shown} (Holm p {row.p_holm:.4f})" in page
    by_offsets, by_mentions = found.runs.f1[:2]
    headline = f"F1 {by_offsets:.3f} by their offsets and {by_mentions:.3f} by their mentions"
    assert headline in (PROJECT / "README.md").read_text("utf-8")


def test_the_transfer_figures_are_those_of_the_committed_pack(shared_data, tmp_path, bare_reports):
    page, pack = (DOCS / "results.md").read_text("utf-8").replace("−", "-"), "packs/transfer"
    by_span, by_mentions = (
        report(PROJECT / pack, data=shared_data, out=tmp_path, changes={"tasks.*.protocol": name})
        for name in ("strict", "mentions")
    )
    for (system, fmt), runs in by_span.runs.groupby(["system", "format"]):
        scores = [*runs.f1, *by_mentions.runs.f1[runs.index], *runs.f1_unseen_labels]
        cells = " | ".join(f"{score:.3f}" for score in scores)
        assert f"| `{system if fmt == '—' else fmt}` | {cells} |" in page
    for rows in zip(*(own.contrasts.itertuples() for own in (by_span, by_mentions)), strict=True):
        assert " | ".join(f"{interval(row)} | {row.overall_p_holm:.4f}" for row in rows) in page


def test_the_corpus_examples(own_corpus, write, cli):
    [study] = blocks("corpora.md", "yaml")
    record = {"body": "🤒 y tos", "label": [[5, 8, "SIGNO"]]}
    write("export.jsonl", [record] * 2)
    assert run(write("study.yaml", study)).runs.finished.all()
    line = re.search(r'`(\{"id".*?\})`', (DOCS / "corpora.md").read_text("utf-8"))[1]
    write("corpus.jsonl", line)
    write(
        "generations.jsonl",
        [{"id": "d1", "output": json.dumps({"entities": [{"text": "tos", "label": "SINTOMA"}]})}],
    )
    [words] = commands("stages.md")
    assert cli(*words, "--json").json()["f1"] == 1
    for name, end in (("seed13", 7), ("seed17", 7), ("baseline", 6)):
        write(f"{name}.tsv", f"id\tlabel\tstart\tend\nd1\tSINTOMA\t4\t{end}\n")
    [words] = commands("statistics.md")
    assert cli(*words, "--json").json()["difference"] == 1


def test_the_python_example():
    exec(block("python.md", "import evaluate"), names := {})
    assert names["found"].score.fp == 1


def test_the_examples_of_other_models(write, server, tmp_path):
    pytest.importorskip("openai")
    marks = "localhost:8000", "reasoning_effort", "a-chat-model"
    served, reasoning, imported = (block("systems.md", mark) for mark in marks)
    write(
        "test.jsonl", [{"id": "d", "text": "tos", "spans": [{"start": 0, "end": 3, "label": "S"}]}]
    )
    answer = completion('Here: [{"text": "Tos", "label": "S"}]')
    write("answers.jsonl", [{"custom_id": "d", "response": {"status_code": 200, "body": answer}}])
    served = served.replace("http://localhost:8000/v1", server.url)
    assert list(run(write("a.yaml", served), out=tmp_path / "a").runs.f1) == [1, 0]
    assert list(run(write("b.yaml", imported), out=tmp_path / "b").runs.f1) == [0, 1]
    changes = {"models.*.server": yaml.safe_load(reasoning)["server"] | {"url": server.url}}
    assert list(run(tmp_path / "a.yaml", out=tmp_path / "a", changes=changes).runs.f1) == [1, 0]
    assert {"max_completion_tokens", "reasoning_effort"} < server.requests[-1].keys()


def test_predictions_votes_and_their_analyses(own_corpus, write, cli, capsys):
    study, votes = block("systems.md", "theirs.tsv"), block("systems.md", "votes:")
    memory = block("report.md", "tables:").splitlines()[-1]
    test = read_builtin("synthetic-es", "test")[:3]
    convert(read_builtin("synthetic-es", "train")[:12], "train.jsonl")
    for name in ("test", "ours-1", "ours-2"):
        convert(test, f"{name}.jsonl")
    convert(test, "test.tsv")
    write("theirs.tsv", Path("test.tsv").read_text("utf-8").replace("SINTOMA", "SYM"))
    found = run(write("study.yaml", study + votes + "tables:\n" + memory))
    scores = dict(zip(found.runs.system, found.runs.f1, strict=True))
    assert scores.pop("crf") < 1 and scores == dict.fromkeys(
        ["ours", "theirs", "most", "both-seeds"], 1
    )
    assert "unseen recall" in (found.folder / "tables/memory.md").read_text("utf-8")
    exec(block("python.md", "open_study"), {})
    assert "crf" in capsys.readouterr().out


def test_similar_examples_and_a_vote_of_samples(own_corpus, write, server):
    pytest.importorskip("openai")
    similar, sampling = (yaml.safe_load(block("prompting.md", m)) for m in ("bm25", "top_p"))
    study = {"tasks": {"t": {"train": "train", "test": "test"}}, "formats": "tsv"}
    study |= {"models": {"name": "m", "server": server.url}, "example_seeds": 13}
    study |= {"regimes": "three-shot", "generation": {"max_new_tokens": 9}}
    found = run(write("a.yaml", json.dumps(study | similar)))
    assert list(found.runs["prompts.default.examples"]) == ["random", "bm25"]
    assert found.runs.run_key.is_unique
    sampling["generation"] |= study["generation"]
    assert list(run(write("b.yaml", json.dumps(study | sampling))).runs.system) == [
        *"mmm",
        "majority",
    ]


def test_the_sweep_examples(write, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = block("studies.md", "contrasts:").partition("contrasts:")[0]
    sweep, ablation, analyses = (block("sweeps.md", m) for m in ("sweep:", "ablate:", "contrasts:"))
    assert len(sweep.splitlines()) == 5
    assert len(plan(write("a.yaml", study + ablation), quick=True).adapters) == 4 * 3 * 4
    jobs = plan(write("study.yaml", study + sweep + analyses), quick=True)
    assert len(jobs.adapters) == 4 * 3 * 12
    four_rates = sweep.replace("4e-4]", "4e-4, 8e-4]")
    searched = write("b.yaml", study + four_rates + block("sweeps.md", "search:"))
    assert len(plan(searched, quick=True).adapters) == 4 * 4 * (4 + 2)
    assert [cli(*words).code for words in commands("sweeps.md")] == [0, 0]


def test_the_baseline_example(write, tmp_path):
    [study] = blocks("baselines.md", "yaml")
    write("train.conll", "".join(f"{n}\tO\nzab{n}itis\tB-E\n\n" for n in range(120)))
    write("test.conll", "y\tO\nzcditis\tB-E\n")
    found = run(write("study.yaml", study), out=tmp_path / "out")
    assert (list(found.runs.f1[:4]), len(found.contrasts)) == ([0, 0, 1, 1], 2)


def test_the_site_example(write):
    [site] = blocks("clusters.md", "yaml")
    asked = load_site(write("site.yaml", site), load_study("paper")).resources("generate")
    assert (asked.partition, asked.minutes, asked.sbatch) == ("gpu", 60, {"constraint": "a100"})


def test_every_link_has_its_target():
    for page in (DOCS / name for name in PAGES):
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.is_file(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                assert anchor in [re.sub("[^\\w-]", "", h.replace(" ", "-")) for h in headings], (
                    f"{page.name}: {anchor}"
                )


def test_the_study_examples(write, cli, tmp_path, monkeypatch):
    marks = "contrasts:", "prompts:", "extends:"
    study, prompts, extension = (block("studies.md", mark) for mark in marks)
    [tables] = blocks("report.md", "yaml")
    jobs = plan(write("study.yaml", study + prompts + tables), quick=True)
    assert (len(jobs.adapters), len(jobs.runs)) == (12, 24)
    assert len(plan(write("extension.yaml", extension), quick=True).runs) == 48
    monkeypatch.chdir(tmp_path)
    assert cli(*next(words for words in commands("studies.md") if "plan" in words)).code == 0


def test_the_mixture_example(write):
    jobs = plan(write("study.yaml", block("mixtures.md", "tasks:") + "baselines: crf"), quick=True)
    assert [job.source_tasks for job in jobs.runs] == [["music"], ["science", "bc5cdr"]]
