"""One small corpus as other programs store it. The emoji makes UTF-16 offsets differ."""

import json

TEXT = "🙂 Orla Venn left Brindle ."
WORDS = TEXT.split()
SPANS = [(2, 11, "PER"), (17, 24, "LOC")]
FOUND = [("Orla Venn", "PER"), ("Brindle", "LOC")]

_BIOC_XML = "".join(
    f'<annotation id="{a}"><infon key="type">{label}</infon>'
    f'<location offset="{a}" length="{b - a}"/><text>{TEXT[a:b]}</text></annotation>'
    for a, b, label in SPANS
)
_BIOC_JSON = [
    {
        "id": str(a),
        "infons": {"type": label},
        "text": TEXT[a:b],
        "locations": [{"offset": a, "length": b - a}],
    }
    for a, b, label in SPANS
]
_XMI = (
    '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
    'xmlns:t="http:///de/tudarmstadt/ukp/dkpro/core/api/ner/type.ecore" xmi:version="2.0">\n'
    '<cas:NULL xmi:id="0"/>\n'
    '<t:NamedEntity xmi:id="2" sofa="1" begin="3" end="12" value="PER"/>\n'
    '<t:NamedEntity xmi:id="3" sofa="1" begin="18" end="25" value="LOC"/>\n'
    f'<cas:Sofa xmi:id="1" sofaNum="1" sofaID="_InitialView" sofaString="{TEXT}"/>\n'
    '<cas:View sofa="1" members="2 3"/></xmi:XMI>'
)
_TAGS = ["O", "B-PER", "I-PER", "O", "B-LOC", "O"]
_BRACKETS = ["*", "(PER*", "*)", "*", "(LOC)", "*"]

# By file name: the form, and the content.
CORPORA = {
    "bioc.xml": (
        "bioc",
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n'
        f"<collection><document><id>d</id><passage><offset>0</offset><text>{TEXT[:11]}</text>"
        f"</passage>\n<passage><offset>12</offset><text>{TEXT[12:]}</text>{_BIOC_XML}</passage>"
        "</document></collection>",
    ),
    "bioc.json": (
        "bioc",
        {
            "documents": [
                {"id": "d", "passages": [{"offset": 0, "text": TEXT, "annotations": _BIOC_JSON}]}
            ]
        },
    ),
    "bigbio.jsonl": (
        "bigbio",
        {
            "id": "0",
            "document_id": "d",
            "passages": [{"text": [TEXT[:11], TEXT[12:]], "offsets": [[0, 11], [12, 26]]}],
            "entities": [
                {"type": "PER", "text": ["Orla", "Venn"], "offsets": [[2, 6], [7, 11]]},
                {"type": "LOC", "text": ["Brindle"], "offsets": [[17, 24]]},
            ],
        },
    ),
    "muc.xml": (
        "inline-xml",
        '<DOC><DOCNO>d</DOCNO>\n<TEXT>🙂 <ENAMEX TYPE="PER">Orla Venn</ENAMEX> left '
        '<ENAMEX TYPE="LOC">Brindle</ENAMEX> .</TEXT>\n</DOC>',
    ),
    "lines.txt": ("inline-xml", "🙂 <PER>Orla Venn </PER>left <LOC><i>Brindle</i></LOC> .\n"),
    "d.xmi": ("xmi", _XMI),
    "mrc.json": (
        "mrc",
        [
            {"context": TEXT, "qas_id": "0.0", "entity_label": "PER", "span_position": ["1;2"]},
            {"context": TEXT, "qas_id": "0.1", "entity_label": "LOC", "span_position": ["4;4"]},
        ],
    ),
    "a.gold_conll": (
        "ontonotes",
        "#begin document (a); part 000\n"
        + "".join(f"a 0 {n} {w} NN * - - - - {_BRACKETS[n]} -\n" for n, w in enumerate(WORDS))
        + "\n#end document\n",
    ),
    "tokens.csv": (
        "conll",
        "word;tag\n" + "".join(f'"{w}";{tag}\n' for w, tag in zip(WORDS, _TAGS, strict=True)),
    ),
    "ragged.tsv": (
        "conll",
        "".join(
            f"{w}\t{t}{chr(9) + 'Q7' if t != 'O' else ''}\n"
            for w, t in zip(WORDS, _TAGS, strict=True)
        ),
    ),
}
_PIECES = [
    ("B-PER", "▁", 2, 3),
    ("I-PER", "orla", 2, 6),
    ("I-PER", "▁Ve", 6, 9),
    ("B-PER", "##nn", 9, 11),
]
PREDICTIONS = {
    "grouped.json": (
        "pipeline",
        [
            [
                {"entity_group": c, "word": TEXT[a - 1 : b], "start": a - 1, "end": b}
                for a, b, c in SPANS
            ]
        ],
    ),
    "pieces.jsonl": (
        "pipeline",
        {
            "text": TEXT,
            "entities": [
                {"entity": tag, "index": n, "word": word, "start": a, "end": b}
                for n, (tag, word, a, b) in enumerate([*_PIECES, ("I-LOC", "[UNK]", 16, 24)])
            ],
        },
    ),
    "row.txt": ("tag-lines", " ".join(_TAGS)),
    "column.txt": ("tag-lines", "\n".join(_TAGS)),
    "tags.json": ("tag-lines", [_TAGS]),
    "ranges.tsv": (
        "table",
        "id\ttype\tspans\ttext\nd\tPER\t2-6,7-11\tOrla Venn\nd\tLOC\t17-24\tBrindle\n",
    ),
}


def content_of(name):
    content = (CORPORA | PREDICTIONS)[name][1]
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def doc_bin(groups=None):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    doc = Doc(Vocab(), WORDS, [True] * 5 + [False], ents=_TAGS)
    for key, label in (groups or {}).items():
        doc.spans[key] = [doc.char_span(2, 6, label)]
    return DocBin(docs=[doc]).to_bytes()
