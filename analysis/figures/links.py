"""Text in a figure that is a link where the figure stands in the page."""

import re
from collections.abc import Collection, Sequence

from markupsafe import Markup
from matplotlib.text import Text

from ..tables.table import Link

_MARKED = re.compile(r'<g id="(\w+)(#[^"]*)">(.*?</text>\s*)</g>', re.DOTALL)


def mark_link(text: Text, links: Sequence[Link]) -> None:
    """Only SVG keeps a group's id, so the PDF gets no link that leads nowhere."""
    if links:
        text.set_gid(links[0].run + links[0].address)


def inline_svg(saved: bytes, browsed_runs: Collection[str]) -> Markup:
    """For the page, with links to the runs that its browser has."""

    def link(found: re.Match[str]) -> str:
        return f'<a href="{found[2]}">{found[3]}</a>' if found[1] in browsed_runs else found[3]

    svg = _MARKED.sub(link, saved[saved.index(b"<svg") :].decode())
    return Markup(re.sub(r'(?<=<g) id="\w[\w.]*"', "", svg))  # Each figure has the same ones.
