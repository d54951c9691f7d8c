"""Predictions whose label the gold lacks."""

import pytest

GOLD = [{"id": "d", "text": "Orla in Brindle", "spans": [[0, 4, "PER"]]}]


@pytest.fixture
def files(write):
    predicted = [{"id": "d", "spans": [[0, 4, "PER"], [8, 15, "LOC"], [5, 7, "per"]]}]
    return write("gold.jsonl", GOLD), write("predicted.jsonl", predicted)


def test_they_are_counted_in_the_json_and_the_table_which_says_how_to_include_them(cli, files):
    found = cli("score", *files, "--json").json()
    assert (found["fp"], found["other_labels"]) == (0, 2)
    both = cli("compare", files[0], "-a", files[1], "-b", files[0], "--json").json()
    assert both["other_labels"] == 2
    table = cli("score", *files).out
    assert "other labels" in table and "name every label with --label" in table
    every = [word for label in ("PER", "LOC", "per") for word in ("--label", label)]
    found = cli("score", *files, *every, "--json").json()
    assert (found["fp"], found["other_labels"]) == (2, 0)
    assert "left out of precision" not in cli("score", *files, *every).out


@pytest.mark.parametrize("options", [[], ["--label", "PER"]])
def test_one_that_differs_only_in_case_is_named(cli, files, options):
    assert "differ only in spelling: 'per' and 'PER'" in cli("score", *files, *options).err


def test_a_label_that_is_always_spelled_otherwise_is_refused_until_renamed(cli, write):
    gold, own = (
        write(f"{n}.jsonl", [{"text": "Orla", "spans": [[0, 4, label]]}])
        for n, label in enumerate(["PER", "per"])
    )
    assert "--predicted-rename" in cli("score", gold, own).err
    assert cli("score", gold, own, "--predicted-rename", "per=PER", "--json").json()["f1"] == 1
