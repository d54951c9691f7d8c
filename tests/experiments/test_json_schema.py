"""The schema of study files, against real studies, mistakes and the manual's list of keys."""

import re

import pytest
import yaml
from jsonschema import Draft202012Validator
from spanref.harness import study_schema
from support.manual import DOCS, PAGES, blocks
from support.paths import PROJECT

STUDIES = sorted(PROJECT.glob("experiments/studies/*.yaml"))
SCHEMA = study_schema()
VALIDATOR = Draft202012Validator(SCHEMA)
KEYS = {"Study": SCHEMA["properties"]} | {
    name: properties
    for name, definition in SCHEMA["$defs"].items()
    for option in definition.get("anyOf", [definition])
    if (properties := option.get("properties"))
}
# Where the manual lists the keys of each section: the page, and the heading above the table.
REFERENCE = {
    "Study": ("studies.md", "Keys"),
    "Task": ("studies.md", "Tasks"),
    "Model": ("studies.md", "Models"),
    "Prompt": ("studies.md", "Prompts"),
    "Training": ("studies.md", "Training"),
    "Decoding": ("studies.md", "Generation"),
    "ContrastRule": ("studies.md", "Contrasts"),
    "TableRule": ("report.md", "Your own tables"),
    "Server": ("systems.md", "A server"),
    "ImportedGenerations": ("systems.md", "Generations made elsewhere"),
    "ImportedSpans": ("systems.md", "Any tagger's predictions"),
    "Vote": ("systems.md", "Votes"),
    "Site": ("clusters.md", "Resources"),
}


def listed_keys(page, heading):
    """Each key of the section's table, with what its column `Default` says."""
    section = re.search(f"\n#+ {heading}\n(.*?)(\n#+ |$)", (DOCS / page).read_text("utf-8"), re.S)
    header, _, *rows = re.search(r"\| Key.*?(?=\n\n|$)", section[1].rstrip(), re.S)[0].split("\n")
    for row in rows:
        first, second = row.split(" | ")[:2]
        keys, defaults = re.findall("`(.*?)`", first), second.replace("`", "").split(", ")
        has_one_each = "| Default |" in header and len(defaults) == len(keys)
        yield from zip(keys, defaults if has_one_each else [None] * len(keys), strict=True)


def test_it_is_a_schema():
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.name)
def test_every_built_in_study_fits(path):
    VALIDATOR.validate(yaml.safe_load(path.read_text("utf-8")))


@pytest.mark.parametrize("page", PAGES)
def test_every_study_in_the_manual_fits(page):
    for content in map(yaml.safe_load, blocks(page, "yaml")):
        around = {"server": "models", "partition": "slurm"}.get(next(iter(content)))
        VALIDATOR.validate({around: content} if around else content)


@pytest.mark.parametrize(
    "mistake",
    [
        "format: tsv",
        "training: {learning_rte: 0.001}",
        "training: {rank: 0}",
        "training: {learning_rate: fast}",
        "constraints: [forwards]",
        "tasks: {t: {train: {path: a, offsets: bytes}}}",
        "baselines: [{kind: crf, c3: 1}]",
        "parts: [{seeds: [x]}]",
        "models: [{name: m, server: {uri: x}}]",
    ],
)
def test_a_mistake_does_not(mistake):
    assert not VALIDATOR.is_valid(yaml.safe_load(mistake))


@pytest.mark.parametrize("section", REFERENCE)
def test_the_manual_lists_exactly_its_keys_and_their_numeric_defaults(section):
    listed = dict(listed_keys(*REFERENCE[section]))
    assert listed.keys() == KEYS[section].keys()
    for key, written in listed.items():
        if type(default := KEYS[section][key].get("default")) in (int, float):
            assert float(written) == default, key


def test_the_manual_names_every_other_key():
    manual = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    keys = {key for properties in KEYS.values() for key in properties}
    assert [key for key in keys if f"`{key}`" not in manual] == []
