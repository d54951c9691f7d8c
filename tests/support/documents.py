from hypothesis import strategies as st
from spanref.corpora import Document, Span

LABELS = ("A", "A B")
_PIECES = [*'\t\n\r\\~"(). é头🤒', "a", "a", "a ", "ab", " (A)"]


@st.composite
def repetitive_documents(draw):
    """Few letters, so that spans repeat, nest, cross and overlap their own text."""
    passage = "".join(draw(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=7)))
    text = passage * draw(st.integers(1, 3)) + draw(st.sampled_from(["", *_PIECES]))
    cuts = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = st.builds(lambda cut, label: Span(*cut, label), cuts, st.sampled_from(LABELS))
    return Document("d", text, tuple(draw(st.lists(spans, min_size=1, max_size=6, unique=True))))
