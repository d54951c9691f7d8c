"""Spans with gaps, from the reader to the report."""

import pickle
import random
from dataclasses import replace

import pytest
import yaml
from spanref.corpora import Document, Layout, Span, SpanrefError, read_corpus
from spanref.corpora.jsonl import as_jsonl
from spanref.formats import Format, Parsed, get_format, register_format
from spanref.grounders import Candidate, register_grounder
from spanref.harness import (
    audit,
    convert,
    evaluate,
    export,
    extract,
    list_formats,
    open_study,
    pack,
    roundtrip,
    run,
    score,
)
from spanref.scorers import Generation
from spanref.scorers.stages import evaluate_gold, gold_generations
from support.chat_server import asked
from support.manual import block

TEXT = "I had pain in elbow and knee today."
ELBOW, KNEE = Span(6, 19, "S"), Span.of([(6, 13), (24, 28)], "S")
COVER = Span(6, 28, "S")
NOTE = Document("d", TEXT, (ELBOW, KNEE))
FORMATS = [own["name"] for own in list_formats()]
WRITERS = [name for name in FORMATS if get_format(name).writes_gaps]


def predicted(output, fmt="tsv", note=NOTE, **options):
    [trace] = evaluate([note], [Generation("d", output)], fmt, **options).traces
    return [item.span or item.route for item in trace.candidates]


def line(**span):
    return [{"id": "d", "text": TEXT, "spans": [{"start": 6, "end": 28, "label": "S"} | span]}]


def test_a_span_with_gaps_is_its_fragments_and_unpacks_as_any_other():
    start, end, label = KNEE
    assert Span(start, end, label) == COVER != KNEE == pickle.loads(pickle.dumps(KNEE))
    assert KNEE.mention(TEXT) == KNEE.shifted(1).mention(f" {TEXT}") == "pain in … knee"
    assert not KNEE.overlaps(Span(14, 19, "S")) and KNEE.is_within(COVER)
    assert Span.of([(9, 13), (6, 9)], "S") == Span(6, 13, "S")


@pytest.mark.parametrize("text", [None, "pain in … knee", "knee pain in", "pain in elbow and knee"])
def test_fragments_are_read_in_any_order(write, text):
    path = write("c.jsonl", line(fragments=[[24, 28], [6, 13]], text=text))
    assert read_corpus(path)[0].spans == (KNEE,)


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ({"fragments": [[6, 6], [24, 28]]}, "6-6 are not a span"),
        ({"fragments": [[6, 25], [24, 28]]}, "6-25 and 24-28 of one span overlap"),
        ({"fragments": [[6, 13], [24, 99]], "end": 99}, "24-99 are not a span"),
        ({"fragments": [[6, 13], [24, 27]]}, "its fragments run from 6 to 27"),
        ({"fragments": [6, 13]}, "must be pairs"),
        ({"fragments": [[6, 13], [24, 28]], "text": "pain in … foot"}, "records 'foot'"),
    ],
)
def test_bad_fragments_are_refused_by_line(write, span, message):
    with pytest.raises(SpanrefError, match=f"line 1.*{message}"):
        read_corpus(write("c.jsonl", line(**span)))


def test_fragments_in_utf_16_units(write):
    span = {"start": 3, "end": 16, "label": "S", "fragments": [[3, 7], [12, 16]]}
    path = write("c.jsonl", [{"id": "d", "text": "🤒 pain 🤒, knee", "spans": [span]}])
    [note] = read_corpus(path, layout=Layout(offsets="utf-16"))
    assert note.spans[0].mention(note.text) == "pain … knee"


@pytest.mark.parametrize(
    ("name", "to"),
    [("c.jsonl", None), ("brat", None), ("c.csv", None), ("c.tsv", None), ("o.tsv", "offsets")],
)
def test_what_is_written_is_read_again(tmp_path, write, name, to):
    note = replace(NOTE, text=TEXT.replace("pain in", "pain\nin"))
    texts = write("texts/d.txt", note.text).parent if name.endswith("sv") else None
    assert convert([note], tmp_path / name, to=to) == {}
    assert read_corpus(tmp_path / name, texts) == [note]


@pytest.mark.parametrize("to", ["conll", "label-studio", "symptemist"])
def test_a_form_that_cannot_hold_gaps_counts_them(tmp_path, to):
    note = replace(NOTE, spans=tuple(span.labelled("SINTOMA") for span in NOTE.spans))
    assert convert([note], tmp_path / "out", to=to) == {"with_gaps": 1}


@pytest.mark.parametrize("policy", ["keep", "cover", "fragments", "drop"])
def test_a_policy_applies_to_gold_spans_and_answers_alike(cli, write, policy):
    gold = write("gold.jsonl", as_jsonl([NOTE]))
    answers = write("g.jsonl", [{"id": "d", "output": "pain in elbow\tS\npain in … knee\tS"}])
    options = "--discontinuous", policy, "--json"
    scored = cli("score", gold, gold, *options).json()
    read = cli("evaluate", gold, answers, "--format", "tsv", *options).json()
    assert scored["f1"] == read["f1"] == 1
    assert scored["tp"] == read["tp"] == {"fragments": 3, "drop": 1}.get(policy, 2)


def test_the_whole_stretch_is_a_boundary_error(write):
    assert score([NOTE], write("p.jsonl", line())).tp == 0
    note, whole = replace(NOTE, spans=(KNEE,)), Generation("d", "pain in elbow and knee\tS")
    found = evaluate([note], [whole], "tsv")
    assert [item.detail for item in found.traces[0].candidates] == ["gaps"]
    assert (found.fates["boundary"], found.relaxed_score.f1) == (1, 1)
    assert found.as_dict()["with_gaps"]["fn"] == 1


def test_a_span_within_a_gap_overlaps_nothing():
    found = evaluate([replace(NOTE, spans=(KNEE,))], [Generation("d", "elbow\tS")], "tsv")
    assert (found.routes["spurious"], found.fates["missed"]) == (1, 1)


def test_the_audit_counts_them():
    found = audit([NOTE])
    assert (found.with_gaps, found.crossing, found.inexpressible["with_gaps"]) == (1, 2, 1)


@pytest.mark.parametrize("fmt", FORMATS)
def test_a_format_recovers_them_or_says_what_it_loses(fmt):
    found = roundtrip([NOTE], fmt)
    assert (found.score.tp, found.score.fp) == (2 if fmt in WRITERS else 1, 0)
    assert found.as_dict()["inexpressible"] == (fmt not in WRITERS)


@pytest.mark.parametrize(
    ("fmt", "constraint", "found"),
    [("tsv", "syntax", 2), ("tsv", "source", 1), ("ixml", "syntax", 1)],
)
def test_a_constraint_that_forbids_gaps_has_a_lower_ceiling(fmt, constraint, found):
    assert evaluate_gold([NOTE], get_format(fmt), ("S",), constraint=constraint).score.tp == found


@pytest.mark.parametrize("fmt", ["ixml", "ojson", "brackets"])
def test_random_gaps_come_back(fmt):
    chance, words = random.Random(3), ["a", "…", "b c", "[x]", '"', "\n", "é", " … ", "#1"]
    for _ in range(150):
        text = "x".join(chance.choices(words, k=8))
        edges = (sorted(chance.sample(range(len(text)), chance.choice([2, 4, 6]))) for _ in "abc")
        spans = {
            Span.of(zip(e[::2], e[1::2], strict=True), chance.choice("AB"), text) for e in edges
        }
        found = roundtrip([Document("d", text, (*spans,))], fmt, labels=["A", "B"]).score
        assert found.fp == 0 and (found.fn == 0 or (fmt == "brackets" and found.tp))


@pytest.mark.parametrize("mention", ["pain in … knee", "pain in...knee", "pain in ... knee"])
def test_a_gap_mark_as_models_type_it(mention):
    assert predicted(f"{mention}\tS") == [KNEE]


def test_fragments_go_in_order_and_close_together():
    text = "knee , pain in arm . pain in hip and knee . pain in leg , foot or knee"
    near, far = Span.of([(21, 28), (37, 41)], "S"), Span.of([(44, 51), (66, 70)], "S")
    note, item = Document("d", text, (near,)), "pain in … knee\tS"
    assert predicted(item, note=note) == [near]
    assert predicted(f"pain in leg\tS\n{item}", note=note)[1] == far
    assert predicted("\n".join([item] * 3), note=note) == [near, far, "bad_reference"]
    assert predicted("foot … arm\tS\nfoot … ear\tS", note=note) == ["bad_reference", "absent"]


@pytest.mark.parametrize("fmt", ["ixml", "brackets"])
def test_aligned_carries_them_across_a_miscopy_and_lenient_past_prose(fmt):
    [target] = gold_generations([NOTE], get_format(fmt), ("S",), None)
    miscopied = target.output.replace("I had", "I have had")
    assert predicted(miscopied, fmt) == ["bad_reference"] * 2
    assert {*predicted(miscopied, fmt, grounder="aligned")} == {ELBOW, KNEE}
    assert {*predicted(f"Sure: {target.output}", fmt, grounder="tag-position+lenient")} == {
        ELBOW,
        KNEE,
    }


def test_a_tolerance_reaches_each_fragment():
    assert predicted("Pain in … KNEE\tS", grounder="ordered+tolerant") == [KNEE]


def test_a_corpus_without_gaps_is_read_as_it_always_was():
    flat = replace(NOTE, spans=(ELBOW,))
    [target] = gold_generations([replace(NOTE, spans=(KNEE,))], get_format("ixml"), ("S",), None)
    assert predicted("pain in … knee\tS", note=flat) == ["absent"]
    assert predicted(target.output, "ixml", note=flat) == []


def test_a_plug_in_is_handed_no_gap(own_registries):
    @register_grounder("mine", "mention", "offsets")
    def mine(query, candidates, copy):
        assert not any("…" in item.mention for item in candidates)
        return [[item.offsets] for item in candidates]

    @register_format
    class Plain(Format):
        name, grounder = "plain", "ordered"

        def instruction(self, query):
            return "List them."

        def serialise(self, query, spans):
            return "\n".join(query.text[start:end] for start, end, _ in spans)

        def parse(self, query, output):
            return Parsed.from_items(
                query, [Candidate(query.labels[0], m) for m in output.splitlines()]
            )

    found = roundtrip([NOTE], "plain")
    assert (found.score.tp, found.score.fp, found.as_dict()["inexpressible"]) == (1, 0, 1)
    assert roundtrip([NOTE], "ojson", grounder="mine").score.f1 == 1
    assert not type("Child", (type(get_format("tsv")),), {}).writes_gaps


@pytest.fixture
def study(write, server):
    """The server's model finds both spans of a window. Its tagger finds only the one with gaps."""
    pytest.importorskip("openai")
    lead = "Nothing to say in the first sentence. "
    spans = tuple(span.labelled("old").shifted(len(lead)) for span in NOTE.spans)
    for part, numbers in (("train", range(20, 32)), ("test", range(12))):
        notes = [Document(f"d{n}", f"{lead}{TEXT[:-1]} {n}", spans) for n in numbers]
        write(f"{part}.jsonl", as_jsonl(notes))
    write("tagged.jsonl", as_jsonl(replace(note, spans=spans[1:]) for note in notes))
    server.answer = lambda request: (
        "pain in elbow\tS\npain in … knee\tS" * ("knee" in asked(request))
    )

    def study(policy="keep", **task):
        files = {p: {"path": f"{p}.jsonl", "discontinuous": policy} for p in ("train", "test")}
        settings = {
            "tasks": {"t": files | {"window": 40, "rename": {"old": "S"}, **task}},
            "models": {"name": "m", "server": {"url": server.url, "allow_restricted": True}},
            "formats": "tsv",
            "regimes": "zero-shot",
            "prompts": {"p": {"language": "en"}},
            "generation": {"max_new_tokens": 50},
            "baselines": "gazetteer",
            "imported": [{"system": "tagger", "predictions": "tagged.jsonl"}],
            "votes": [{"system": "both", "of": {"system": ["m", "tagger"]}}],
            "statistics": {"resamples": 50, "randomisations": 50},
        }
        file = write("study.yaml", yaml.safe_dump(settings))
        return run(file, out=file.parent / "out")

    return study


def test_a_study_with_windows_a_rename_an_import_and_a_vote(study, server, tmp_path):
    done = study()
    runs = done.runs.set_index("system").loc[["m", "tagger", "both", "gazetteer"]]
    assert ([*runs.recall], [*runs.f1_with_gaps]) == ([1, 0.5, 0.5, 0.5], [1, 1, 1, 0])
    assert runs.ceiling["gazetteer"] == 0.5
    assert all("skips words" in asked(request) for request in server.requests)
    assert "F1, with gaps" in (done.folder / "tables/gaps.md").read_text("utf-8")
    assert (done.folder / "tables/gap-differences.csv").is_file()
    voted = open_study(done.folder).candidates.query("system == 'both' and route == 'correct'")
    assert {*voted.fragments} == {((44, 51), (62, 66))}
    export(done.folder, tmp_path / "m.jsonl", only={"system": "m"})
    assert read_corpus(tmp_path / "m.jsonl")[0].spans[0].has_gaps
    [found] = extract([NOTE], run=done.folder, only={"system": "m"})
    assert found.as_dict()["spans"][0]["fragments"] == [[6, 13], [24, 28]]


def test_a_study_under_a_policy_asks_for_no_gap_and_flattens_all(study, server):
    runs = study("cover").runs.set_index("system")
    assert [*runs.precision[["m", "tagger", "both"]]] == [1, 1, 1]
    assert runs.f1_with_gaps.isna().all()
    assert not any("skips words" in asked(request) for request in server.requests)


def test_a_pack_of_a_restricted_corpus_keeps_them(study, tmp_path):
    done = study(restricted=True)
    again = open_study(pack(done.folder, out=tmp_path / "p.zip"), data=tmp_path)
    assert [*again.runs.f1_with_gaps] == [*done.runs.f1_with_gaps]


def test_the_manuals_line(write):
    [note] = read_corpus(write("c.jsonl", block("gaps.md", '"fragments"')))
    assert note.spans == (Span.of([(0, 7), (18, 22)], "ADR"),)


def test_a_study_that_chooses_cover_on_a_corpus_without_gaps_is_not_refused(write):
    path = write("c.jsonl", line())
    assert read_corpus(path, layout=Layout(discontinuous="cover"))[0].spans == (COVER,)
