"""Every command and study of the guides, as written but for the model, which is a tiny one."""

import json
import re
from pathlib import Path

import pytest
from spanref.corpora import read_builtin
from spanref.harness import convert
from support.manual import block, blocks, commands
from support.needs import needs_model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# A random model never stops by itself, and the guides' limits would take it minutes.
BRIEF = ["--set", "generation.max_new_tokens=4"]


@pytest.fixture
def follow(cli, roomy_model, tmp_path, monkeypatch, own_registries):
    """Runs a command, with the tiny model in place of any that it or its study names."""
    needs_model()
    monkeypatch.chdir(tmp_path)

    def follow(words):
        for study in tmp_path.glob("*.yaml"):
            study.write_text(study.read_text("utf-8").replace(MODEL, str(roomy_model)), "utf-8")
        words = [roomy_model if word == MODEL else word for word in words]
        done = cli(*words, *(BRIEF if words[0] in ("run", "plan", "doctor") else ()))
        assert done.code == 0, (words, done.err)
        return done.out

    return follow


def test_getting_started(follow, write, roomy_model):
    for part, size in (("train", 12), ("test", 3)):
        convert(read_builtin("synthetic-es", part)[:size], part)
    for words in commands("guides/getting-started.md"):
        follow(words)
    assert Path("spanref-out/study/results.csv").read_text().count(",True,") == 7

    for words in commands("converting.md"):
        follow(words)
    assert "\tSINTOMA\t" in Path("submission.tsv").read_text("utf-8")
    write("notes/a.txt", "Con tos.")
    with_a_run, prompted = commands("extracting.md")
    for words in (with_a_run, *commands("clusters.md")[1:]):
        follow([re.sub("/(demo|paper)$", "/study", word) for word in words])
    assert json.loads(Path("spans.jsonl").read_bytes())["id"] == "a"
    write("note.txt", "Con tos.")
    prompted[prompted.index("--model") + 1] = roomy_model
    extracted = follow([*prompted, "--max-new-tokens", 4])
    assert json.loads(extracted)["id"] == "note"


def test_a_first_day_on_a_gpu_as_far_as_a_cpu_goes(follow):
    convert(read_builtin("synthetic-es", "train")[:12], "train.jsonl")
    follow(["init", "train.jsonl"])
    here = [words for words in commands("guides/gpu.md") if "--submit" not in words]
    outputs = [follow([*words, "--only", "format=tsv"]) for words in here]
    assert [words[0] for words in here] == ["doctor", "plan", "run"]
    assert "Wrote report.html" in outputs[-1]


def test_add_a_format(follow, write):
    page = "guides/add-a-format.md"
    write("quoted.py", *blocks(page, "python"))
    write("quoted.yaml", *blocks(page, "yaml"))
    checked, ran, reported = map(follow, commands(page))
    assert checked.count("passed") == 4 and "ceiling" in checked
    assert "quoted − tsv" in ran and "quoted − tsv" in reported


def test_run_a_sweep(follow, write):
    page = "guides/run-a-sweep.md"
    write("ranks.yaml", *blocks(page, "yaml"))
    planned, ran, extended = map(follow, commands(page))
    assert "4 adapters" in planned and "6 adapters" in extended
    assert ran.count("selected") >= 2 and "rank 16 − rank 4" in ran


def test_reproduce_a_table(follow, shared_data, roomy_model, cli):
    Path("DATA").symlink_to(shared_data)
    page = "guides/reproduce-a-table.md"
    headline, data, planned, small, *in_full = commands(page)
    assert "SmolLM2-135M − crf" in cli(*headline).out
    assert "present" in follow(data) and "72 adapters" in follow(planned)
    follow(small)
    table, shown = Path("small/tables/table-5.md").read_text("utf-8"), block(page, "| published |")
    assert re.findall(r"\*0\.\S+\*", table) == re.findall(r"\*0\.\S+\*", shown) != []
    # The last two need a GPU, so they are cut down as the small run is.
    for words in in_full:
        follow([*words, *small[small.index("--out") :]])


def test_pool_corpora(follow, write, shared_data):
    Path("DATA").symlink_to(shared_data)
    page = "guides/pool-corpora.md"
    write("domains.yaml", *blocks(page, "yaml"))
    ran, by_mentions, planned = map(follow, commands(page))
    assert "brackets − instructuie" in ran and "by mentions" in by_mentions
    assert "4 adapters" in planned
    for name in ("pooled", "by-domain"):
        table = Path(f"spanref-out/domains/tables/{name}.tex").read_text("utf-8")
        assert "music" in table and "politics" in table
