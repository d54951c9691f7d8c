"""A new setting changes no id or key at its default, and changes them at any other value."""

import pytest
from spanref.experiments.planning.runs import runs_of
from spanref.experiments.settings.schema import Training
from spanref.experiments.settings.sections import Section, identity
from spanref.harness import plan
from spanref.harness.catalogue import load_study


class Later(Training):
    not_yet_a_setting: float = 0.0


def test_ids_are_those_of_store_version_1():
    assert plan("laptop", quick=True, only={"format": "tsv"}).as_dict()["run_ids"] == [
        "distemist/SmolLM2-135M/short/tsv/fine-tuned/seed-13/test@9895e209"
    ]


@pytest.mark.parametrize(("value", "same"), [(0.0, True), (0.1, False)])
def test_a_new_setting_counts_only_away_from_its_default(value, same):
    [study] = load_study("paper-primary").parts
    later = study.model_copy(update={"training": Later(not_yet_a_setting=value)})
    assert (runs_of(later)[0].adapter.id == runs_of(study)[0].adapter.id) == same
    assert (identity(later.training) == identity(study.training)) == same


def test_every_key_of_version_1_is_still_a_key():
    def sections(kind):
        for child in kind.__subclasses__():
            yield from (child, *sections(child))

    load_study("wikiann")  # It brings in every built-in tagger.
    for section in sections(Section):
        assert set(section.keys_of_version_1.split()) <= section.model_fields.keys()
