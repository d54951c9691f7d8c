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


def test_the_best_system_and_a_difference_that_holds(findings):
    said = findings({"half": GOLD[:1], "whole": GOLD})
    assert "whole has the highest F1, 1.000. Next is half, with 0.667. That lead holds." in said
    assert "whole beats half by 0.333 (interval 0.333 to 0.333, Holm p 0.0001)." in said
    assert "A difference holds in 1 of 1 tested contrast." in said
    assert "half loses most by leaving gold out: 50.0% of it is omitted." in said
    assert "whole has no wrong candidate" in said
    assert "seeds were not measured" in said and "has only" not in said


def test_nothing_holds_on_a_few_documents(findings):
    said = findings({"half": GOLD[:1], "whole": GOLD}, documents=9)
    assert "That lead could be chance." in said and "beats" not in said
    assert "t (test) has only 9 documents" in said


def test_a_lead_with_no_test_is_not_claimed(findings):
    contrasts = [{"a": {"system": "half"}, "b": {"system": "whole"}}]
    said = findings({"half": GOLD[:1], "whole": GOLD}, contrasts=contrasts)
    assert "That lead was not tested." in said and "beats" not in said
    assert "gives 1 contrast an interval and no test" in said


def test_a_tie_has_no_winner(findings):
    said = findings({"a": GOLD[:1], "b": GOLD[1:]})
    assert "a and b share the highest F1, 0.667." in said
    assert "In 1, the two sides are within ±0.02 of each other." in said


@pytest.mark.parametrize(
    ("output", "sentences"),
    [
        ("tos\tS\nasm\tS", ["in scoring, to wrong boundaries: 50.0% of its candidates"]),
        (
            "tos\tS\nasma\tS\ngripe\tS",
            ["in grounding, to text that is not in the source: 33.3%", "1.000, or 0.800 with"],
        ),
        (
            "| tos | S |\n| asma | S |",
            ["in parsing: only 0.0% of its outputs pass", "0.000 as written, and 1.000 when"],
        ),
    ],
)
def test_where_a_format_loses_most_and_what_that_does_to_its_score(findings, output, sentences):
    said = findings({"model": output})
    assert [sentence for sentence in sentences if sentence not in said] == []


def test_a_term_is_found_in_any_of_its_forms_and_not_inside_a_word():
    found = terms_in("Ungrounded candidates", "overall Holm p", "truncated")
    assert list(found) == ["candidate", "grounder", "Holm"]
