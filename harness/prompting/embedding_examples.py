"""The examples nearest to the query under a sentence-embedding model."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from ...corpora import Document, Query, SpanrefError
from ...corpora.parsing.extras import require
from ..libraries import with_torch
from .choosers import register_example_chooser
from .similarity import most_similar

_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@register_example_chooser("embedding", by_window=True)
def by_embedding(
    documents: Sequence[Document], count: int, seed: int, model: str = _MULTILINGUAL
) -> Callable[[Query], Sequence[Document]]:
    vectors = _of_documents(model, tuple(document.text for document in documents))
    return most_similar(documents, count, seed, lambda text: vectors @ _of_query(model, text))


@lru_cache(maxsize=2)
def _of_documents(model: str, texts: tuple[str, ...]) -> Any:
    return _loaded(model).encode([*texts], normalize_embeddings=True, show_progress_bar=False)


@lru_cache(maxsize=50_000)
def _of_query(model: str, text: str) -> Any:
    """Alone, so that its examples do not depend on which other documents are scored."""
    return _loaded(model).encode(text, normalize_embeddings=True, show_progress_bar=False)


@lru_cache(maxsize=1)
def _loaded(model: str) -> Any:
    require("choosing examples by embedding", ["sentence_transformers"], "embedding")
    try:
        # The prompts are a run's key, so the machine that plans it must make the same ones.
        return with_torch("sentence_transformers").SentenceTransformer(model, device="cpu")
    except (OSError, ValueError) as error:
        raise SpanrefError(f"embedding model {model}: {str(error).splitlines()[0]}") from None
