import re

from ..corpora import Query
from .inline_family import ENGLISH_COPY_RULE, NestedFormat
from .registry import register_format


@register_format
class HtmlSpans(NestedFormat):
    """A copy of the text with an HTML span around each mention, whose class is its label."""

    name = "html"
    special = "<"
    marker = r"""(?P<opening><span\s+class=(?P<q>["'])(?P<label>[^<>\n]*?)(?P=q)\s*>)|</span>"""

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con una copia exacta del texto, marcando así cada mención: "
            '<span class="ETIQUETA">mención</span>.'
        )

    def english_instruction(self, query: Query) -> str:
        return f'{ENGLISH_COPY_RULE} <span class="LABEL">mention</span>.'

    def markers(self, label: str, number: str) -> tuple[str, str]:
        return f'<span class="{label}">', "</span>"

    def label(self, query: Query, opening: re.Match[str], closing: re.Match[str]) -> str:
        return opening["label"]
