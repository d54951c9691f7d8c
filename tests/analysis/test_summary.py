"""The findings with which a report opens, on planted predictions."""

import html
import json
import re

import pytest
from spanref.analysis.prose.terms import terms_in
from spanref.harness import run

TEXT, GOLD = "tos y asma", [(0, 3), (6, 10)]


@pytest.fixture
def findings(write, tmp_path):
    """A system is its spans in each document, or with a format its output."""

    def findings(systems, documents=60, **keys):
        def lines(spans):
            marked = [{"start": start, "end": end, "label": "S"} for start, end in spans]
            return [{"id": n, "text": f"{TEXT} {n}", "spans": marked} for n in range(documents)]

        imported = []
        for name, answer in systems.items():
            if isinstance(answer, str):
                write(f"{name}.jsonl", [{"id": n, "output": answer} for n in range(documents)])
                imported.append({"path": f"{name}.jsonl", "system": name, "format": "tsv"})
                keys["formats"] = "tsv"
            else:
                write(f"{name}.jsonl", lines(answer))
                imported.append({"predictions": f"{name}.jsonl", "system": name})
        write("gold.jsonl", lines(GOLD))
        study = {"tasks": {"t": {"test": "gold.jsonl"}}, "imported": imported} | keys
        page = run(write("s.yaml", json.dumps(study)), out=tmp_path / "out").folder / "report.html"
        return html.unescape("\n".join(re.findall("<li>(.*)\n<span", page.read_text("utf-8"))))

    return findings


def test_the_best_system_and_a_difference_with_its_cause(findings):
    said = findings({"half": GOLD[:1], "whole": GOLD})
    assert "whole has the highest F1, 1.000. Next is half, with 0.667. The test of the two" in said
    assert "In these runs, whole is better than half, by more than 0.02 (ΔF1 +0.333 [" in said
    assert "The difference comes from missed gold (+0.333)." in said
    assert "half has F1 0.667, and loses most to missed gold (0.333)." in said
    assert "whole has F1 1.000, and loses nothing." in said
    assert "seeds were not measured" in said and "has only" not in said


def test_no_size_and_no_likeness_is_claimed_on_a_few_documents(findings):
    said = findings({"a": GOLD[:1], "b": GOLD[1:], "whole": GOLD}, documents=9)
    assert "whole is better than a; whether by more than 0.02 is open" in said
    assert "b against a is unresolved" in said
    assert "t (test) has only 9 documents" in said


def test_a_lead_with_no_test_is_not_claimed(findings):
    contrasts = [{"a": {"system": "half"}, "b": {"system": "whole"}}]
    said = findings({"half": GOLD[:1], "whole": GOLD}, contrasts=contrasts)
    assert "That lead was not tested." in said and "better" not in said
    assert "half against whole was not tested (ΔF1 −0.333" in said


def test_a_tie_has_no_winner(findings):
    said = findings({"a": GOLD[:1], "b": GOLD[1:]})
    assert "a and b share the highest F1, 0.667." in said
    assert "b is equivalent to a, within ±0.02" in said


def test_every_system_and_every_contrast_is_named(findings):
    said = findings({f"s{n}": GOLD[: n % 3] for n in range(10)}, statistics={"randomisations": 9})
    assert (said.count(" has F1 "), said.count("(ΔF1 ")) == (10, 45)


@pytest.mark.parametrize(
    ("output", "sentences"),
    [
        ("tos\tS\nasm\tS", ["tsv with count-matched has F1 0.500", "to wrong boundaries (0.500)."]),
        ("tos\tS\nasma\tS\ngripe\tS", ["loses nothing", "1.000, or 0.800 with"]),
        ("| tos | S |\n| asma | S |", ["to parsing (1.000).", "0.000 as written, and 1.000 when"]),
    ],
)
def test_where_a_format_loses_most_and_what_that_does_to_its_score(findings, output, sentences):
    said = findings({"model": output})
    assert [sentence for sentence in sentences if sentence not in said] == []


def test_a_term_is_found_in_any_of_its_forms_and_not_inside_a_word():
    found = terms_in("Ungrounded candidates", "overall Holm p", "truncated")
    assert list(found) == ["candidate", "grounder", "Holm"]
